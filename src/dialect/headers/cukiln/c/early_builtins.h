// The `__builtin_` functions that NVRTC has only from 12.3 on.
#pragma once

#if __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ < 3

// The sign of a zero or a NaN cannot be seen without an intrinsic, so a constant expression that needs it is an error.
#define __CUKILN_EARLY_BUILTINS(_Tp, __suffix, __largest)                                                          \
  __host__ __device__ constexpr bool __builtin_isnan(_Tp __x) { return __x != __x; }                               \
  __host__ __device__ constexpr bool __builtin_isinf(_Tp __x) { return __x > __largest || __x < -__largest; }      \
  __host__ __device__ constexpr bool __builtin_isfinite(_Tp __x) { return __x <= __largest && __x >= -__largest; } \
  __host__ __device__ constexpr _Tp __builtin_copysign##__suffix(_Tp __x, _Tp __y) {                               \
    return __builtin_is_constant_evaluated() && (__x < 0 || __x > 0) && (__y < 0 || __y > 0)                       \
               ? ((__x < 0) == (__y < 0) ? __x : -__x)                                                             \
               : ::copysign##__suffix(__x, __y);                                                                   \
  }
__CUKILN_EARLY_BUILTINS(float, f, 3.40282346638528859812e+38F)
__CUKILN_EARLY_BUILTINS(double, , 1.79769313486231570815e+308)

#endif
