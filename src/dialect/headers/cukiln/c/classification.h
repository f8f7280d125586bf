// The functions of <cmath> that classify and compare numbers. math_overloads.h says why some have other names. Those
// that NVRTC lacks are templates, so that a source for NVRTC may have its own.
#pragma once

#include "early_builtins.h"

// A constant expression cannot call an intrinsic.
#define __CUKILN_TEST(__name, __constant, __of_float, __of_double)                                 \
  __host__ __device__ constexpr bool __cukiln_##__name(float __x) {                                \
    return __builtin_is_constant_evaluated() ? bool(__constant) : __of_float(__x) != 0;            \
  }                                                                                                \
  __host__ __device__ constexpr bool __cukiln_##__name(double __x) {                               \
    return __builtin_is_constant_evaluated() ? bool(__constant) : __of_double(__x) != 0;           \
  }                                                                                                \
  template <class _Tp>                                                                             \
  __host__ __device__ constexpr __cukiln_math::_ForInteger<_Tp, bool> __cukiln_##__name(_Tp __x) { \
    return __cukiln_##__name(double(__x));                                                         \
  }
__CUKILN_TEST(isnan, __builtin_isnan(__x), __isnanf, __isnan)
__CUKILN_TEST(isinf, __builtin_isinf(__x), __isinff, __isinf)
__CUKILN_TEST(isfinite, __builtin_isfinite(__x), __finitef, __finite)
__CUKILN_TEST(signbit, __builtin_copysign(1., __x) < 0, __signbitf, __signbit)

namespace std {
using ::isfinite;
using ::isinf;
using ::isnan;
using ::signbit;
}  // namespace std

#if defined(__cukiln_uses_include) || defined(__cukiln_uses_fpclassify) || defined(__cukiln_uses_isnormal) ||  \
    defined(__cukiln_uses_issubnormal) || defined(__cukiln_uses_isgreater) || defined(__cukiln_uses_isless) || \
    defined(__cukiln_uses_isunordered)
namespace __cukiln_math {

// The values are those of `FP_NAN` and its like. `__least` is the least normal number.
template <class _Tp>
__host__ __device__ constexpr int __class_of_finite(_Tp __x, _Tp __least) {
  return __x >= __least || __x <= -__least ? 4 : 2 + (__x != 0);
}
template <class _Tp>
__host__ __device__ constexpr int __class_of(_Tp __x, _Tp __least) {
  return __cukiln_isfinite(__x) ? __class_of_finite(__x, __least) : !__cukiln_isnan(__x);
}

}  // namespace __cukiln_math

#define __CUKILN_CLASSIFY(_Tp, __least)                   \
  template <class = void>                                 \
  __host__ __device__ constexpr int fpclassify(_Tp __x) { \
    return __cukiln_math::__class_of(__x, __least);       \
  }                                                       \
  template <class = void>                                 \
  __host__ __device__ constexpr bool isnormal(_Tp __x) {  \
    return __cukiln_math::__class_of(__x, __least) == 4;  \
  }
__CUKILN_CLASSIFY(float, 1.17549435082228750797e-38F)
__CUKILN_CLASSIFY(double, 2.22507385850720138309e-308)
__CUKILN_FOR_INTEGER(int, fpclassify)
__CUKILN_FOR_INTEGER(bool, isnormal)

#define __CUKILN_COMPARISON(__name, ...)                                                              \
  template <class = void>                                                                             \
  __host__ __device__ constexpr bool __name(float __x, float __y) {                                   \
    return __VA_ARGS__;                                                                               \
  }                                                                                                   \
  template <class = void>                                                                             \
  __host__ __device__ constexpr bool __name(double __x, double __y) {                                 \
    return __VA_ARGS__;                                                                               \
  }                                                                                                   \
  template <class _Tp, class _Up>                                                                     \
  __host__ __device__ constexpr __cukiln_math::_ForNumbers<_Tp, _Up, bool> __name(_Tp __x, _Up __y) { \
    return __name<void>(double(__x), double(__y));                                                    \
  }                                                                                                   \
  namespace std {                                                                                     \
  using ::__name;                                                                                     \
  }
__CUKILN_COMPARISON(isgreater, __x > __y)
__CUKILN_COMPARISON(isgreaterequal, __x >= __y)
__CUKILN_COMPARISON(isless, __x < __y)
__CUKILN_COMPARISON(islessequal, __x <= __y)
__CUKILN_COMPARISON(islessgreater, __x<__y || __x> __y)
__CUKILN_COMPARISON(isunordered, __x != __x || __y != __y)

namespace std {
using ::fpclassify;
using ::isnormal;
}  // namespace std
#endif
