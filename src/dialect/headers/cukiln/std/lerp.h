// `lerp`, which <cmath> has from C++20 on.
#pragma once

#include <cukiln/std/type_traits.h>

__CUKILN_BEGIN_STD

// Exact at both ends, and monotonic.
template <class _Real>
__CUKILN_CONSTEXPR _Real __interpolate(_Real __a, _Real __b, _Real __t) noexcept {
  const bool __spans_zero = (__a <= 0 && __b >= 0) || (__a >= 0 && __b <= 0);
  if (__spans_zero) return __t * __b + (1 - __t) * __a;
  if (__t == 1) return __b;
  const _Real __estimate = __a + __t * (__b - __a);
  const bool __lies_above_b = (__t > 1) == (__b > __a);
  const bool __is_on_its_side = __lies_above_b ? __estimate > __b : __estimate < __b;
  return __is_on_its_side ? __estimate : __b;
}
__CUKILN_CONSTEXPR float lerp(float __a, float __b, float __t) noexcept { return std::__interpolate(__a, __b, __t); }
__CUKILN_CONSTEXPR double lerp(double __a, double __b, double __t) noexcept {
  return std::__interpolate(__a, __b, __t);
}
template <class _A, class _B, class _T, __when<is_arithmetic_v<_A> && is_arithmetic_v<_B> && is_arithmetic_v<_T>> = 0>
__CUKILN_CONSTEXPR auto lerp(_A __a, _B __b, _T __t) noexcept {
  return std::__interpolate<common_type_t<double, _A, _B, _T>>(__a, __b, __t);
}

__CUKILN_END_STD
