// `min` and `max` of two values, which many kernels use and nothing else of the library.
#pragma once

#include <cukiln/std/config.h>

__CUKILN_BEGIN_STD

template <class _Tp>
__CUKILN_CONSTEXPR14 const _Tp& min(const _Tp& __a, const _Tp& __b) {
  return __b < __a ? __b : __a;
}
template <class _Tp>
__CUKILN_CONSTEXPR14 const _Tp& max(const _Tp& __a, const _Tp& __b) {
  return __a < __b ? __b : __a;
}
template <class _Tp, class _Less>
__CUKILN_CONSTEXPR14 const _Tp& min(const _Tp& __a, const _Tp& __b, _Less __less) {
  return __less(__b, __a) ? __b : __a;
}
template <class _Tp, class _Less>
__CUKILN_CONSTEXPR14 const _Tp& max(const _Tp& __a, const _Tp& __b, _Less __less) {
  return __less(__a, __b) ? __b : __a;
}

__CUKILN_END_STD
