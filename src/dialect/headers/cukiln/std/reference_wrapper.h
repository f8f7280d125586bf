// `reference_wrapper`, with `ref` and `cref`.
#pragma once

#include <cukiln/std/type_traits.h>

__CUKILN_BEGIN_STD

template <class _Tp>
class reference_wrapper {
  _Tp* __target;

 public:
  using type = _Tp;
  __CUKILN_CONSTEXPR20 reference_wrapper(_Tp& __x) noexcept : __target(__builtin_addressof(__x)) {
    __CUKILN_NEEDS_CXX20(ref);
  }
  __host__ reference_wrapper(_Tp&&) = delete;
  __CUKILN_CONSTEXPR20 operator _Tp&() const noexcept { return *__target; }
  __CUKILN_CONSTEXPR20 _Tp& get() const noexcept { return *__target; }
  template <class... _Args>
  __CUKILN_CONSTEXPR20 __result<_Tp&, _Args...> operator()(_Args&&... __args) const {
    return std::__call(*__target, static_cast<_Args&&>(__args)...);
  }
};

#define __CUKILN_WRAP(_Name, _Const)                                                              \
  template <class _Tp>                                                                            \
  __CUKILN_CONSTEXPR20 reference_wrapper<_Const _Tp> _Name(_Const _Tp& __x) noexcept {            \
    return __x;                                                                                   \
  }                                                                                               \
  template <class _Tp>                                                                            \
  __CUKILN_CONSTEXPR20 reference_wrapper<_Const _Tp> _Name(reference_wrapper<_Tp> __x) noexcept { \
    return __x.get();                                                                             \
  }                                                                                               \
  template <class _Tp>                                                                            \
  __host__ void _Name(const _Tp&&) = delete;
__CUKILN_WRAP(ref, )
__CUKILN_WRAP(cref, const)

__CUKILN_END_STD
