// The `__builtin_` functions of g++ on which the constant expressions of <cmath> rest.
#pragma once

#include "early_builtins.h"

#define __CUKILN_BUILTIN  \
  template <class = void> \
  __host__ __device__

// A constant expression cannot call CUDA's intrinsics.
#define __CUKILN_CONSTANT_OR(__constant, __intrinsic) (__builtin_is_constant_evaluated() ? (__constant) : (__intrinsic))

// A double from 2^52 on is a whole number.
__host__ __device__ constexpr double __cukiln_ceiling(double __x) {
  return __x > -0x10000000000000 && __x < 0x10000000000000
             ? __builtin_copysign(double(long(__x) + (long(__x) < __x)), __x)
             : __x;
}

#define __CUKILN_BUILTIN_REAL(_Tp, __suffix)                                                  \
  __CUKILN_BUILTIN constexpr _Tp __builtin_fabs##__suffix(_Tp __x) {                          \
    return __CUKILN_CONSTANT_OR(__builtin_copysign##__suffix(__x, 1), ::fabs##__suffix(__x)); \
  }                                                                                           \
  __CUKILN_BUILTIN constexpr _Tp __builtin_ceil##__suffix(_Tp __x) {                          \
    return __CUKILN_CONSTANT_OR(_Tp(__cukiln_ceiling(__x)), ::ceil##__suffix(__x));           \
  }                                                                                           \
  __CUKILN_BUILTIN constexpr int __builtin_signbit(_Tp __x) {                                 \
    return __CUKILN_CONSTANT_OR(__builtin_copysign(1., __x) < 0, __signbit##__suffix(__x));   \
  }
__CUKILN_BUILTIN_REAL(float, f)
__CUKILN_BUILTIN_REAL(double, )
