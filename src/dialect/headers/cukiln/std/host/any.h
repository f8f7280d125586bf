// <any>.
#pragma once

#include <cukiln/std/host/opaque.h>
#include <cukiln/std/utility.h>

__CUKILN_BEGIN_STD

__CUKILN_LACKED_BY(any, __CUKILN_LACKS(has_value, reset, swap, type) __CUKILN_LACKS_TEMPLATES(emplace))
class any : public __lacked_by_any<> {
  __CUKILN_MOVABLE(any, 16)
  template <class _Tp>
  struct __is_in_place : false_type {};
  template <class _Tp>
  struct __is_in_place<in_place_type_t<_Tp>> : true_type {};
  template <class _Tp>
  using __if_value = __when<__every<negation<is_same<decay_t<_Tp>, any>>, negation<__is_in_place<decay_t<_Tp>>>,
                                    is_copy_constructible<decay_t<_Tp>>>::value>;
  template <class _Tp, __if_value<_Tp> = 0>
  __host__ any(_Tp&&);
  template <class _Tp, class... _Args, __when<is_copy_constructible_v<_Tp> && is_constructible_v<_Tp, _Args...>> = 0>
  __host__ explicit any(in_place_type_t<_Tp>, _Args&&...);
  template <class _Tp, class _Up, class... _Args,
            __when<is_copy_constructible_v<_Tp> && is_constructible_v<_Tp, initializer_list<_Up>&, _Args...>> = 0>
  __host__ explicit any(in_place_type_t<_Tp>, initializer_list<_Up>, _Args&&...);
};
template <class _Tp>
__host__ _Tp any_cast(const any&);
template <class _Tp>
__host__ _Tp* any_cast(any*) noexcept;
template <class _Tp>
__host__ const _Tp* any_cast(const any*) noexcept;

__CUKILN_END_STD
