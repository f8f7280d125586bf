// `clamp`, and `min` and `max` of a list, which need <algorithm> and nothing more of it.
#pragma once

#include <cukiln/std/min_max.h>

__CUKILN_BEGIN_STD

template <class _Tp, class... _Less>
__CUKILN_CONSTEXPR14 _Tp min(initializer_list<_Tp> __values, _Less... __less) {
  const _Tp* __least = __values.begin();
  for (const _Tp& __value : __values) __least = __builtin_addressof(std::min(*__least, __value, __less...));
  return *__least;
}
template <class _Tp, class... _Less>
__CUKILN_CONSTEXPR14 _Tp max(initializer_list<_Tp> __values, _Less... __less) {
  const _Tp* __greatest = __values.begin();
  for (const _Tp& __value : __values) __greatest = __builtin_addressof(std::max(*__greatest, __value, __less...));
  return *__greatest;
}

#if __cplusplus >= 201703L
template <class _Tp>
__CUKILN_CONSTEXPR const _Tp& clamp(const _Tp& __value, const _Tp& __low, const _Tp& __high) {
  return std::min(std::max(__value, __low), __high);
}
template <class _Tp, class _Less>
__CUKILN_CONSTEXPR const _Tp& clamp(const _Tp& __value, const _Tp& __low, const _Tp& __high, _Less __less) {
  return std::min(std::max(__value, __low, __less), __high, __less);
}
#endif

__CUKILN_END_STD
