// The overloads of <cmath>. NVRTC has those for float and for double; C++ also computes integers and mixtures in
// double.
//
// NVRTC has other result types than nvcc for `pow`, `isnan`, `isinf`, `isfinite` and `signbit`, and its declarations
// cannot be taken away. So nvcc's are here behind `__cukiln_`, and src/source/renamed_math.hpp gives every use of the
// five that name. They must therefore not call NVRTC's by theirs.
#pragma once

namespace __cukiln_math {

// `_Result` if `_Tp` is an integer, and otherwise no type.
template <class _Tp, class _Result, bool = __is_class(_Tp) || __is_union(_Tp) || __is_enum(_Tp), class = void>
struct _IfInteger {};
template <class _Tp, class _Result>
struct _IfInteger<_Tp, _Result, false, decltype(void(_Tp() % 1))> {
  typedef _Result _Type;
};
template <class _Tp, class _Result>
struct _IfNumber : _IfInteger<_Tp, _Result> {};
template <class _Result>
struct _IfNumber<float, _Result> : _IfInteger<int, _Result> {};
template <class _Result>
struct _IfNumber<double, _Result> : _IfInteger<int, _Result> {};

template <class _Tp, class _Result = double>
using _ForInteger = typename _IfInteger<_Tp, _Result>::_Type;
template <class _Tp, class _Up, class _Result = double>
using _ForNumbers = typename _IfNumber<_Tp, typename _IfNumber<_Up, _Result>::_Type>::_Type;

}  // namespace __cukiln_math

#define __CUKILN_FOR_INTEGER(_Result, __name)                                           \
  template <class _Tp>                                                                  \
  __host__ __device__ inline __cukiln_math::_ForInteger<_Tp, _Result> __name(_Tp __x) { \
    return __name(__cukiln_math::_ForInteger<_Tp>(__x));                                \
  }
#define __CUKILN_FOR_INTEGER_AND(_Second, __name)                                           \
  template <class _Tp>                                                                      \
  __host__ __device__ inline __cukiln_math::_ForInteger<_Tp> __name(_Tp __x, _Second __y) { \
    return __name(__cukiln_math::_ForInteger<_Tp>(__x), __y);                               \
  }
#define __CUKILN_FOR_NUMBERS(__name)                                                         \
  template <class _Tp, class _Up>                                                            \
  __host__ __device__ inline __cukiln_math::_ForNumbers<_Tp, _Up> __name(_Tp __x, _Up __y) { \
    return __name(__cukiln_math::_ForNumbers<_Tp, _Up>(__x), double(__y));                   \
  }
#define __CUKILN_IN_STD(__name) \
  namespace std {               \
  using ::__name;               \
  using ::__name##f;            \
  }
#define __CUKILN_UNARY(__name) __CUKILN_FOR_INTEGER(double, __name) __CUKILN_IN_STD(__name)
#define __CUKILN_TO_INTEGER(_Result, __name) __CUKILN_FOR_INTEGER(_Result, __name) __CUKILN_IN_STD(__name)
#define __CUKILN_SCALING(_Second, __name) __CUKILN_FOR_INTEGER_AND(_Second, __name) __CUKILN_IN_STD(__name)
#define __CUKILN_BINARY(__name) __CUKILN_FOR_NUMBERS(__name) __CUKILN_IN_STD(__name)

// clang-format off
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_sqrt) || defined(__cukiln_uses_cbrt) || defined(__cukiln_uses_hypot)
__CUKILN_UNARY(sqrt) __CUKILN_UNARY(cbrt) __CUKILN_BINARY(hypot)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_exp)
__CUKILN_UNARY(exp) __CUKILN_UNARY(exp2) __CUKILN_UNARY(expm1)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_log)
__CUKILN_UNARY(log) __CUKILN_UNARY(log2) __CUKILN_UNARY(log10) __CUKILN_UNARY(log1p) __CUKILN_UNARY(logb)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_sin) || defined(__cukiln_uses_cos) || defined(__cukiln_uses_tan)
__CUKILN_UNARY(sin) __CUKILN_UNARY(cos) __CUKILN_UNARY(tan) __CUKILN_UNARY(sinh) __CUKILN_UNARY(cosh) __CUKILN_UNARY(tanh)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_asin) || defined(__cukiln_uses_acos) || defined(__cukiln_uses_atan)
__CUKILN_UNARY(asin) __CUKILN_UNARY(acos) __CUKILN_UNARY(atan) __CUKILN_BINARY(atan2)
__CUKILN_UNARY(asinh) __CUKILN_UNARY(acosh) __CUKILN_UNARY(atanh)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_erf) || defined(__cukiln_uses_lgamma) || defined(__cukiln_uses_tgamma)
__CUKILN_UNARY(erf) __CUKILN_UNARY(erfc) __CUKILN_UNARY(lgamma) __CUKILN_UNARY(tgamma)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_floor) || defined(__cukiln_uses_trunc) || \
    defined(__cukiln_uses_round) || defined(__cukiln_uses_rint) || defined(__cukiln_uses_nearbyint)
__CUKILN_UNARY(floor) __CUKILN_UNARY(trunc) __CUKILN_UNARY(round) __CUKILN_UNARY(rint) __CUKILN_UNARY(nearbyint)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_lr) || defined(__cukiln_uses_llr) || defined(__cukiln_uses_ilogb)
__CUKILN_TO_INTEGER(long, lround) __CUKILN_TO_INTEGER(long long, llround) __CUKILN_TO_INTEGER(int, ilogb)
__CUKILN_TO_INTEGER(long, lrint) __CUKILN_TO_INTEGER(long long, llrint)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_ldexp) || defined(__cukiln_uses_frexp) || \
    defined(__cukiln_uses_scalb) || defined(__cukiln_uses_modf) || defined(__cukiln_uses_nan)
__CUKILN_SCALING(int, ldexp) __CUKILN_SCALING(int*, frexp) __CUKILN_SCALING(int, scalbn) __CUKILN_SCALING(long, scalbln)
__CUKILN_IN_STD(modf) __CUKILN_IN_STD(nan)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_fmax) || defined(__cukiln_uses_fmin) || defined(__cukiln_uses_fdim)
__CUKILN_BINARY(fmax) __CUKILN_BINARY(fmin) __CUKILN_BINARY(fdim)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_fmod) || defined(__cukiln_uses_remainder) || defined(__cukiln_uses_next)
__CUKILN_BINARY(fmod) __CUKILN_BINARY(remainder) __CUKILN_BINARY(nextafter)
#endif
// clang-format on

#if defined(__cukiln_uses_include) || defined(__cukiln_uses_fma) || defined(__cukiln_uses_remquo)
                                                                            template <class _Tp, class _Up, class _Vp>
                                                                            __host__ __device__
    inline __cukiln_math::_ForNumbers<__cukiln_math::_ForNumbers<_Tp, _Up>, _Vp> fma(_Tp __x, _Up __y, _Vp __z) {
  return fma(__cukiln_math::_ForNumbers<_Tp, _Up>(__x), double(__y), double(__z));
}
template <class _Tp, class _Up>
__host__ __device__ inline __cukiln_math::_ForNumbers<_Tp, _Up> remquo(_Tp __x, _Up __y, int* __quotient) {
  return remquo(__cukiln_math::_ForNumbers<_Tp, _Up>(__x), double(__y), __quotient);
}
__CUKILN_IN_STD(fma)
__CUKILN_IN_STD(remquo)
#endif

#if defined(__cukiln_uses_include) || defined(__cukiln_uses_pow)
extern "C" __device__ double __nv_pow(double, double);
__host__ __device__ inline float __cukiln_pow(float __x, float __y) { return powf(__x, __y); }
__host__ __device__ inline double __cukiln_pow(double __x, double __y) noexcept { return __nv_pow(__x, __y); }
__CUKILN_FOR_NUMBERS(__cukiln_pow)
namespace std {
using ::pow;
using ::powf;
}  // namespace std
#endif

#if defined(__cukiln_uses_include) || defined(__cukiln_uses_abs) || defined(__cukiln_uses_fabs) || \
    defined(__cukiln_uses_labs) || defined(__cukiln_uses_llabs) || defined(__cukiln_uses_ceil) ||  \
    defined(__cukiln_uses_copysign)
#include "constant_math.h"
#endif

#if defined(__cukiln_uses_include) || defined(__cukiln_uses_isnan) || defined(__cukiln_uses_isinf) ||              \
    defined(__cukiln_uses_isfinite) || defined(__cukiln_uses_signbit) || defined(__cukiln_uses_isnormal) ||        \
    defined(__cukiln_uses_fpclassify) || defined(__cukiln_uses_issubnormal) || defined(__cukiln_uses_isgreater) || \
    defined(__cukiln_uses_isless) || defined(__cukiln_uses_isunordered)
#include "classification.h"
#endif
