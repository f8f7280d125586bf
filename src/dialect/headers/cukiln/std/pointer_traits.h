// `pointer_traits` and `to_address`, for plain pointers.
#pragma once

#include <cukiln/std/type_traits.h>

__CUKILN_BEGIN_STD

template <class>
struct pointer_traits;
template <class _Tp>
struct pointer_traits<_Tp*> {
  using pointer = _Tp*;
  using element_type = _Tp;
  using difference_type = ptrdiff_t;
  template <class _Up>
  using rebind = _Up*;
  static __CUKILN_CONSTEXPR20 _Tp* pointer_to(__choose<is_void<_Tp>::value, __host_only, _Tp>& __x) noexcept {
    return __builtin_addressof(__x);
  }
};

#if __cplusplus >= 202002L
template <class _Tp>
__CUKILN_CONSTEXPR _Tp* to_address(_Tp* __p) noexcept {
  return __p;
}
template <class _Pointer>
__CUKILN_CONSTEXPR auto to_address(const _Pointer& __p) noexcept {
  if constexpr (requires { pointer_traits<_Pointer>::to_address(__p); })
    return pointer_traits<_Pointer>::to_address(__p);
  else
    return std::to_address(__p.operator->());
}
#endif

__CUKILN_END_STD
