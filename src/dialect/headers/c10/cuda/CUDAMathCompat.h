// Math functions for float and double under one name.
#pragma once

#include <cukiln/torch.h>

namespace c10::cuda::compat {

#define __CUKILN_UNARY_COMPAT(__name, __real_name)                            \
  __device__ inline float __name(float __x) { return ::__real_name##f(__x); } \
  __device__ inline double __name(double __x) { return ::__real_name(__x); }
#define __CUKILN_BINARY_COMPAT(__name, __real_name)                                           \
  __device__ inline float __name(float __x, float __y) { return ::__real_name##f(__x, __y); } \
  __device__ inline double __name(double __x, double __y) { return ::__real_name(__x, __y); }

// clang-format off
__CUKILN_UNARY_COMPAT(abs, fabs) __CUKILN_UNARY_COMPAT(exp, exp) __CUKILN_UNARY_COMPAT(ceil, ceil)
__CUKILN_UNARY_COMPAT(floor, floor) __CUKILN_UNARY_COMPAT(log, log) __CUKILN_UNARY_COMPAT(log1p, log1p)
__CUKILN_UNARY_COMPAT(sqrt, sqrt) __CUKILN_UNARY_COMPAT(rsqrt, rsqrt) __CUKILN_UNARY_COMPAT(tan, tan)
__CUKILN_UNARY_COMPAT(tanh, tanh) __CUKILN_UNARY_COMPAT(normcdf, normcdf)
__CUKILN_BINARY_COMPAT(max, fmax) __CUKILN_BINARY_COMPAT(min, fmin) __CUKILN_BINARY_COMPAT(copysign, copysign)
__CUKILN_BINARY_COMPAT(pow, pow);
// clang-format on

__device__ inline void sincos(float __x, float* __sine, float* __cosine) { ::sincosf(__x, __sine, __cosine); }
__device__ inline void sincos(double __x, double* __sine, double* __cosine) { ::sincos(__x, __sine, __cosine); }

}  // namespace c10::cuda::compat
