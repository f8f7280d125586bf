// The functions of <cmath> that nvcc can evaluate in a constant expression. NVRTC's own cannot all be, so `std` has
// these in their place. They are templates, so that NVRTC's are chosen where both are visible.
#pragma once

#include "constant_builtins.h"

namespace __cukiln_math {

template <class _Tp>
__host__ __device__ constexpr _ForInteger<_Tp> fabs(_Tp __x) {
  return __builtin_fabs(__x);
}
template <class _Tp>
__host__ __device__ constexpr _ForInteger<_Tp> ceil(_Tp __x) {
  return __builtin_ceil(__x);
}
template <class _Tp, class _Up>
__host__ __device__ constexpr _ForNumbers<_Tp, _Up> copysign(_Tp __x, _Up __y) {
  return __builtin_copysign(double(__x), double(__y));
}

}  // namespace __cukiln_math

using __cukiln_math::ceil;
using __cukiln_math::copysign;
using __cukiln_math::fabs;

#if defined(__cukiln_uses_include) || defined(__cukiln_uses_std)
// Only the overloads that C has too are `noexcept`.
#define __CUKILN_CONSTANT_MATH(_Tp, __suffix, _IsOfC)                                                     \
  __CUKILN_BUILTIN constexpr _Tp fabs(_Tp __x) noexcept(_IsOfC) { return __builtin_fabs##__suffix(__x); } \
  __CUKILN_BUILTIN constexpr _Tp abs(_Tp __x) { return __builtin_fabs##__suffix(__x); }                   \
  __CUKILN_BUILTIN constexpr _Tp ceil(_Tp __x) noexcept(_IsOfC) { return __builtin_ceil##__suffix(__x); } \
  __CUKILN_BUILTIN constexpr _Tp copysign(_Tp __x, _Tp __y) noexcept(_IsOfC) {                            \
    return __builtin_copysign##__suffix(__x, __y);                                                        \
  }
#define __CUKILN_CONSTANT_ABS(_Tp, _IsOfC)                         \
  __CUKILN_BUILTIN constexpr _Tp abs(_Tp __x) noexcept(_IsOfC) {   \
    return __CUKILN_CONSTANT_OR(__x < 0 ? -__x : __x, ::abs(__x)); \
  }

namespace std {

using ::ceilf;
using ::copysignf;
using ::fabsf;
using ::labs;
using ::llabs;
using __cukiln_math::ceil;
using __cukiln_math::copysign;
using __cukiln_math::fabs;

__CUKILN_CONSTANT_MATH(float, f, false)
__CUKILN_CONSTANT_MATH(double, , true)
__CUKILN_CONSTANT_ABS(int, true)
__CUKILN_CONSTANT_ABS(long, false)
__CUKILN_CONSTANT_ABS(long long, false)

}  // namespace std
#endif
