// The functions of <memory> that make and end objects in place.
#pragma once

#include <cukiln/std/type_traits.h>

__CUKILN_BEGIN_STD

#if __cplusplus >= 202002L
// libcu++ defines one with the same template parameters under NVRTC, to which the constraint makes this one preferable.
template <class _Tp, class... _Args, class = decltype(::new (std::declval<void*>()) _Tp(std::declval<_Args>()...))>
  requires true
__CUKILN_CONSTEXPR _Tp* construct_at(_Tp* __p, _Args&&... __args) {
  return ::new (const_cast<void*>(static_cast<const volatile void*>(__p))) _Tp(static_cast<_Args&&>(__args)...);
}
#endif

template <class _Tp>
__CUKILN_CONSTEXPR20 void destroy_at(_Tp* __p) {
  __CUKILN_NEEDS_CXX20(destroy_at);
  __p->~_Tp();
}

template <class _Tp, class... _Args>
__CUKILN_CONSTEXPR20 void __construct(_Tp& __place, _Args&&... __args) {
#if __cplusplus >= 202002L
  std::construct_at(__builtin_addressof(__place), static_cast<_Args&&>(__args)...);
#else
  ::new ((void*)__builtin_addressof(__place)) _Tp(static_cast<_Args&&>(__args)...);
#endif
}

template <class _It>
__CUKILN_CONSTEXPR20 void destroy(_It __first, _It __last) {
  __CUKILN_NEEDS_CXX20(destroy);
  for (; __first != __last; ++__first) std::destroy_at(__builtin_addressof(*__first));
}
template <class _It, class _Size>
__CUKILN_CONSTEXPR20 _It destroy_n(_It __first, _Size __count) {
  __CUKILN_NEEDS_CXX20(destroy_n);
  for (; __count > 0; --__count, void(++__first)) std::destroy_at(__builtin_addressof(*__first));
  return __first;
}

__CUKILN_END_STD
