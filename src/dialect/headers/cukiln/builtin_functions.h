// g++'s `__builtin_` functions, as far as nvcc takes them in device code or in constant expressions and NVRTC does not.
// They are templates, so that they give way where a release of NVRTC has its own.
#pragma once

#include "c/constant_builtins.h"

// The same as the C library's function of that name.
#define __CUKILN_BUILTIN_AS(_Result, __name, __parameters, ...) \
  __CUKILN_BUILTIN inline _Result __builtin_##__name __parameters { return ::__name(__VA_ARGS__); }
#define __CUKILN_BUILTIN_TO(_Result, __name)              \
  __CUKILN_BUILTIN_AS(_Result, __name, (double __x), __x) \
  __CUKILN_BUILTIN_AS(_Result, __name##f, (float __x), __x)
#define __CUKILN_BUILTIN_1(__name)                       \
  __CUKILN_BUILTIN_AS(double, __name, (double __x), __x) \
  __CUKILN_BUILTIN_AS(float, __name##f, (float __x), __x)
#define __CUKILN_BUILTIN_2(__name)                                        \
  __CUKILN_BUILTIN_AS(double, __name, (double __x, double __y), __x, __y) \
  __CUKILN_BUILTIN_AS(float, __name##f, (float __x, float __y), __x, __y)
#define __CUKILN_BUILTIN_WITH(_Second, __name)                             \
  __CUKILN_BUILTIN_AS(double, __name, (double __x, _Second __y), __x, __y) \
  __CUKILN_BUILTIN_AS(float, __name##f, (float __x, _Second __y), __x, __y)

// clang-format off
__CUKILN_BUILTIN_1(sqrt) __CUKILN_BUILTIN_1(cbrt) __CUKILN_BUILTIN_1(exp) __CUKILN_BUILTIN_1(exp2)
__CUKILN_BUILTIN_1(exp10) __CUKILN_BUILTIN_1(expm1) __CUKILN_BUILTIN_1(log) __CUKILN_BUILTIN_1(log2)
__CUKILN_BUILTIN_1(log10) __CUKILN_BUILTIN_1(log1p) __CUKILN_BUILTIN_1(logb) __CUKILN_BUILTIN_1(sin)
__CUKILN_BUILTIN_1(cos) __CUKILN_BUILTIN_1(tan) __CUKILN_BUILTIN_1(asin) __CUKILN_BUILTIN_1(acos)
__CUKILN_BUILTIN_1(atan) __CUKILN_BUILTIN_1(sinh) __CUKILN_BUILTIN_1(cosh) __CUKILN_BUILTIN_1(tanh)
__CUKILN_BUILTIN_1(asinh) __CUKILN_BUILTIN_1(acosh) __CUKILN_BUILTIN_1(atanh) __CUKILN_BUILTIN_1(erf)
__CUKILN_BUILTIN_1(erfc) __CUKILN_BUILTIN_1(lgamma) __CUKILN_BUILTIN_1(tgamma) __CUKILN_BUILTIN_1(floor)
__CUKILN_BUILTIN_1(trunc) __CUKILN_BUILTIN_1(round) __CUKILN_BUILTIN_1(rint) __CUKILN_BUILTIN_1(nearbyint)
__CUKILN_BUILTIN_TO(long, lround) __CUKILN_BUILTIN_TO(long, lrint) __CUKILN_BUILTIN_TO(int, ilogb)
__CUKILN_BUILTIN_TO(long long, llround) __CUKILN_BUILTIN_TO(long long, llrint)
__CUKILN_BUILTIN_2(atan2) __CUKILN_BUILTIN_2(fmod) __CUKILN_BUILTIN_2(remainder) __CUKILN_BUILTIN_2(fmax)
__CUKILN_BUILTIN_2(fmin) __CUKILN_BUILTIN_2(fdim) __CUKILN_BUILTIN_2(hypot) __CUKILN_BUILTIN_2(nextafter)
__CUKILN_BUILTIN_WITH(int, ldexp) __CUKILN_BUILTIN_WITH(int, scalbn) __CUKILN_BUILTIN_WITH(long, scalbln)
__CUKILN_BUILTIN_WITH(int*, frexp)
__CUKILN_BUILTIN_AS(float, powf, (float __x, float __y), __x, __y)
__CUKILN_BUILTIN_AS(double, modf, (double __x, double* __whole), __x, __whole)
__CUKILN_BUILTIN_AS(float, modff, (float __x, float* __whole), __x, __whole)
__CUKILN_BUILTIN_AS(double, fma, (double __x, double __y, double __z), __x, __y, __z)
__CUKILN_BUILTIN_AS(float, fmaf, (float __x, float __y, float __z), __x, __y, __z)
__CUKILN_BUILTIN_AS(double, remquo, (double __x, double __y, int* __quotient), __x, __y, __quotient)
__CUKILN_BUILTIN_AS(float, remquof, (float __x, float __y, int* __quotient), __x, __y, __quotient)
__CUKILN_BUILTIN_AS(long, labs, (long __x), __x)
__CUKILN_BUILTIN_AS(long long, llabs, (long long __x), __x)
__CUKILN_BUILTIN_AS(void*, memcpy, (void* __to, const void* __from, size_t __size), __to, __from, __size)
__CUKILN_BUILTIN_AS(void*, memset, (void* __to, int __byte, size_t __size), __to, __byte, __size)
__CUKILN_BUILTIN_AS(void*, malloc, (size_t __size), __size)
__CUKILN_BUILTIN_AS(void, free, (void* __block), __block)

extern "C" __device__ double __nv_pow(double, double);
extern "C" __device__ double __nv_powi(double, int);
extern "C" __device__ float __nv_powif(float, int);
// clang-format on
__CUKILN_BUILTIN inline double __builtin_pow(double __x, double __y) { return __nv_pow(__x, __y); }
__CUKILN_BUILTIN inline double __builtin_powi(double __x, int __y) { return __nv_powi(__x, __y); }
__CUKILN_BUILTIN inline float __builtin_powif(float __x, int __y) { return __nv_powif(__x, __y); }
__CUKILN_BUILTIN inline void __builtin_trap() { __trap(); }
#define __builtin_printf printf

// The rest are constant expressions.
namespace __cukiln_bits {
__host__ __device__ constexpr int __ones(unsigned long long __x) { return __x == 0 ? 0 : 1 + __ones(__x & (__x - 1)); }
__host__ __device__ constexpr int __length(unsigned long long __x) { return __x == 0 ? 0 : 1 + __length(__x >> 1); }
}  // namespace __cukiln_bits

#define __CUKILN_BUILTIN_BITS(_Tp, __suffix, __intrinsic_suffix)                                                      \
  __CUKILN_BUILTIN constexpr int __builtin_popcount##__suffix(unsigned _Tp __x) {                                     \
    return __CUKILN_CONSTANT_OR(__cukiln_bits::__ones(__x), __popc##__intrinsic_suffix(__x));                         \
  }                                                                                                                   \
  __CUKILN_BUILTIN constexpr int __builtin_clz##__suffix(unsigned _Tp __x) {                                          \
    return __CUKILN_CONSTANT_OR(8 * int(sizeof(_Tp)) - __cukiln_bits::__length(__x), __clz##__intrinsic_suffix(__x)); \
  }                                                                                                                   \
  __CUKILN_BUILTIN constexpr int __builtin_ffs##__suffix(unsigned _Tp __x) {                                          \
    return __CUKILN_CONSTANT_OR(__cukiln_bits::__length(__x & (~__x + 1)), __ffs##__intrinsic_suffix(__x));           \
  }                                                                                                                   \
  __CUKILN_BUILTIN constexpr int __builtin_ctz##__suffix(unsigned _Tp __x) {                                          \
    return __builtin_ffs##__suffix(__x) - 1;                                                                          \
  }                                                                                                                   \
  __CUKILN_BUILTIN constexpr int __builtin_parity##__suffix(unsigned _Tp __x) {                                       \
    return __builtin_popcount##__suffix(__x) % 2;                                                                     \
  }
__CUKILN_BUILTIN_BITS(int, , )
__CUKILN_BUILTIN_BITS(long, l, ll)
__CUKILN_BUILTIN_BITS(long long, ll, ll)

__CUKILN_BUILTIN constexpr unsigned short __builtin_bswap16(unsigned short __x) { return __x << 8 | __x >> 8; }
__CUKILN_BUILTIN constexpr unsigned __builtin_bswap32(unsigned __x) {
  return unsigned(__builtin_bswap16(__x)) << 16 | __builtin_bswap16(__x >> 16);
}
__CUKILN_BUILTIN constexpr unsigned long __builtin_bswap64(unsigned long __x) {
  return static_cast<unsigned long>(__builtin_bswap32(__x)) << 32 | __builtin_bswap32(__x >> 32);
}
__CUKILN_BUILTIN constexpr int __builtin_abs(int __x) { return __x < 0 ? -__x : __x; }

__CUKILN_BUILTIN constexpr size_t __builtin_strlen(const char* __text) {
  return *__text == 0 ? 0 : 1 + __builtin_strlen(__text + 1);
}
template <class _Tp>
__host__ __device__ constexpr _Tp* __builtin_launder(_Tp* __pointer) {
  return __pointer;
}
#define __builtin_expect_with_probability(__value, __expected, __probability) __builtin_expect(__value, __expected)
