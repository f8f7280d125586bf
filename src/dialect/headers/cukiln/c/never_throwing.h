// The functions that nvcc declares `noexcept` and NVRTC does not: those of the C library, and the few of CUDA's own
// that are declared beside them. C++'s overloads, such as `sin(float)`, may throw under both.
#pragma once

// A function that NVRTC's header declares cannot become `noexcept`. The attribute has the same effect on its calls, but
// is no part of its type. A trial tells whether that matters; see src/compiler/trials.cpp.
#define __CUKILN_CALLS_NEVER_THROW __attribute__((nothrow)) __host__ __device__

extern "C" {
__CUKILN_CALLS_NEVER_THROW void* malloc(size_t);
__CUKILN_CALLS_NEVER_THROW void free(void*);
}
__CUKILN_CALLS_NEVER_THROW void* memcpy(void*, const void*, size_t);
__CUKILN_CALLS_NEVER_THROW void* memset(void*, int, size_t);
__CUKILN_CALLS_NEVER_THROW clock_t clock();
__CUKILN_CALLS_NEVER_THROW void* operator new(size_t, void*);
__CUKILN_CALLS_NEVER_THROW void* operator new[](size_t, void*);
__CUKILN_CALLS_NEVER_THROW void operator delete(void*, void*);
__CUKILN_CALLS_NEVER_THROW void operator delete[](void*, void*);

// From 12.3 on, the functions of mathematics are not in that header, and take the type that they are first given.
#if __cukiln_cuda_version >= 12030
#define __CUKILN_NEVER_THROWS(...) extern "C" __host__ __device__ __VA_ARGS__ noexcept;
#else
#define __CUKILN_NEVER_THROWS(...) __CUKILN_CALLS_NEVER_THROW __VA_ARGS__;
#endif

// Each of these declares a function for double and the one for float. `__shape` spells a function of either type.
#define __CUKILN_BOTH(__shape, __name) \
  __CUKILN_NEVER_THROWS(__shape(double, __name)) __CUKILN_NEVER_THROWS(__shape(float, __name##f))
#define __CUKILN_OF_1(_Real, __name) _Real __name(_Real)
#define __CUKILN_OF_2(_Real, __name) _Real __name(_Real, _Real)
#define __CUKILN_OF_3(_Real, __name) _Real __name(_Real, _Real, _Real)
#define __CUKILN_OF_4(_Real, __name) _Real __name(_Real, _Real, _Real, _Real)
#define __CUKILN_OF_ORDER(_Real, __name) _Real __name(int, _Real)
#define __CUKILN_OF_ARRAY(_Real, __name) _Real __name(int, const _Real*)
#define __CUKILN_OF_EXPONENT(_Real, __name) _Real __name(_Real, int)
#define __CUKILN_GIVES_INT(_Real, __name) int __name(_Real)
#define __CUKILN_GIVES_LONG(_Real, __name) long __name(_Real)
#define __CUKILN_GIVES_LONG_LONG(_Real, __name) long long __name(_Real)

// clang-format off
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_sqrt) || defined(__cukiln_uses_cbrt) || \
    defined(__cukiln_uses_hypot) || defined(__cukiln_uses_rhypot) || defined(__cukiln_uses_pow)
__CUKILN_BOTH(__CUKILN_OF_1, sqrt) __CUKILN_BOTH(__CUKILN_OF_1, cbrt) __CUKILN_BOTH(__CUKILN_OF_2, hypot)
__CUKILN_BOTH(__CUKILN_OF_2, rhypot) __CUKILN_NEVER_THROWS(float powf(float, float))
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_exp)
__CUKILN_BOTH(__CUKILN_OF_1, exp) __CUKILN_BOTH(__CUKILN_OF_1, exp2) __CUKILN_BOTH(__CUKILN_OF_1, exp10)
__CUKILN_BOTH(__CUKILN_OF_1, expm1)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_log)
__CUKILN_BOTH(__CUKILN_OF_1, log) __CUKILN_BOTH(__CUKILN_OF_1, log2) __CUKILN_BOTH(__CUKILN_OF_1, log10)
__CUKILN_BOTH(__CUKILN_OF_1, log1p) __CUKILN_BOTH(__CUKILN_OF_1, logb)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_sin) || defined(__cukiln_uses_cos) || \
    defined(__cukiln_uses_tan)
__CUKILN_BOTH(__CUKILN_OF_1, sin) __CUKILN_BOTH(__CUKILN_OF_1, cos) __CUKILN_BOTH(__CUKILN_OF_1, tan)
__CUKILN_BOTH(__CUKILN_OF_1, sinh) __CUKILN_BOTH(__CUKILN_OF_1, cosh) __CUKILN_BOTH(__CUKILN_OF_1, tanh)
__CUKILN_NEVER_THROWS(void sincos(double, double*, double*)) __CUKILN_NEVER_THROWS(void sincosf(float, float*, float*))
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_asin) || defined(__cukiln_uses_acos) || \
    defined(__cukiln_uses_atan)
__CUKILN_BOTH(__CUKILN_OF_1, asin) __CUKILN_BOTH(__CUKILN_OF_1, acos) __CUKILN_BOTH(__CUKILN_OF_1, atan)
__CUKILN_BOTH(__CUKILN_OF_1, asinh) __CUKILN_BOTH(__CUKILN_OF_1, acosh) __CUKILN_BOTH(__CUKILN_OF_1, atanh)
__CUKILN_BOTH(__CUKILN_OF_2, atan2)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_erf) || defined(__cukiln_uses_lgamma) || \
    defined(__cukiln_uses_tgamma)
__CUKILN_BOTH(__CUKILN_OF_1, erf) __CUKILN_BOTH(__CUKILN_OF_1, erfc) __CUKILN_BOTH(__CUKILN_OF_1, lgamma)
__CUKILN_BOTH(__CUKILN_OF_1, tgamma)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_floor) || defined(__cukiln_uses_ceil) || \
    defined(__cukiln_uses_trunc) || defined(__cukiln_uses_round) || defined(__cukiln_uses_rint) || \
    defined(__cukiln_uses_nearbyint)
__CUKILN_BOTH(__CUKILN_OF_1, floor) __CUKILN_BOTH(__CUKILN_OF_1, ceil) __CUKILN_BOTH(__CUKILN_OF_1, trunc)
__CUKILN_BOTH(__CUKILN_OF_1, round) __CUKILN_BOTH(__CUKILN_OF_1, rint) __CUKILN_BOTH(__CUKILN_OF_1, nearbyint)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_lrint) || defined(__cukiln_uses_lround) || \
    defined(__cukiln_uses_llr) || defined(__cukiln_uses_ilogb)
__CUKILN_BOTH(__CUKILN_GIVES_LONG, lrint) __CUKILN_BOTH(__CUKILN_GIVES_LONG, lround)
__CUKILN_BOTH(__CUKILN_GIVES_LONG_LONG, llrint) __CUKILN_BOTH(__CUKILN_GIVES_LONG_LONG, llround)
__CUKILN_BOTH(__CUKILN_GIVES_INT, ilogb)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_ldexp) || defined(__cukiln_uses_scalb) || \
    defined(__cukiln_uses_frexp) || defined(__cukiln_uses_modf) || defined(__cukiln_uses_nan)
__CUKILN_BOTH(__CUKILN_OF_EXPONENT, ldexp) __CUKILN_BOTH(__CUKILN_OF_EXPONENT, scalbn)
__CUKILN_NEVER_THROWS(double scalbln(double, long)) __CUKILN_NEVER_THROWS(float scalblnf(float, long))
__CUKILN_NEVER_THROWS(double frexp(double, int*)) __CUKILN_NEVER_THROWS(float frexpf(float, int*))
__CUKILN_NEVER_THROWS(double modf(double, double*)) __CUKILN_NEVER_THROWS(float modff(float, float*))
__CUKILN_NEVER_THROWS(double nan(const char*)) __CUKILN_NEVER_THROWS(float nanf(const char*))
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_fma) || defined(__cukiln_uses_fmin) || \
    defined(__cukiln_uses_fdim)
__CUKILN_BOTH(__CUKILN_OF_2, fmax) __CUKILN_BOTH(__CUKILN_OF_2, fmin) __CUKILN_BOTH(__CUKILN_OF_2, fdim)
__CUKILN_BOTH(__CUKILN_OF_3, fma)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_fmod) || defined(__cukiln_uses_remainder) || \
    defined(__cukiln_uses_remquo) || defined(__cukiln_uses_nextafter)
__CUKILN_BOTH(__CUKILN_OF_2, fmod) __CUKILN_BOTH(__CUKILN_OF_2, remainder) __CUKILN_BOTH(__CUKILN_OF_2, nextafter)
__CUKILN_NEVER_THROWS(double remquo(double, double, int*)) __CUKILN_NEVER_THROWS(float remquof(float, float, int*))
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_abs) || defined(__cukiln_uses_fabs) || \
    defined(__cukiln_uses_labs) || defined(__cukiln_uses_llabs) || defined(__cukiln_uses_copysign)
__CUKILN_BOTH(__CUKILN_OF_1, fabs) __CUKILN_BOTH(__CUKILN_OF_2, copysign) __CUKILN_NEVER_THROWS(int abs(int))
__CUKILN_NEVER_THROWS(long labs(long)) __CUKILN_NEVER_THROWS(long long llabs(long long))
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_norm) || defined(__cukiln_uses_rnorm)
__CUKILN_BOTH(__CUKILN_OF_ARRAY, norm) __CUKILN_BOTH(__CUKILN_OF_ARRAY, rnorm) __CUKILN_BOTH(__CUKILN_OF_3, norm3d)
__CUKILN_BOTH(__CUKILN_OF_3, rnorm3d) __CUKILN_BOTH(__CUKILN_OF_4, norm4d) __CUKILN_BOTH(__CUKILN_OF_4, rnorm4d)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_j0) || defined(__cukiln_uses_j1) || \
    defined(__cukiln_uses_jn) || defined(__cukiln_uses_y0) || defined(__cukiln_uses_y1) || defined(__cukiln_uses_yn) \
    || defined(__cukiln_uses_cyl_bessel)
__CUKILN_BOTH(__CUKILN_OF_1, j0) __CUKILN_BOTH(__CUKILN_OF_1, j1) __CUKILN_BOTH(__CUKILN_OF_1, y0)
__CUKILN_BOTH(__CUKILN_OF_1, y1) __CUKILN_BOTH(__CUKILN_OF_1, cyl_bessel_i0) __CUKILN_BOTH(__CUKILN_OF_1, cyl_bessel_i1)
__CUKILN_BOTH(__CUKILN_OF_ORDER, jn) __CUKILN_BOTH(__CUKILN_OF_ORDER, yn)
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses___finite) || defined(__cukiln_uses___isinf) || \
    defined(__cukiln_uses___isnan) || defined(__cukiln_uses___signbit)
__CUKILN_BOTH(__CUKILN_GIVES_INT, __finite) __CUKILN_BOTH(__CUKILN_GIVES_INT, __isinf)
__CUKILN_BOTH(__CUKILN_GIVES_INT, __isnan) __CUKILN_BOTH(__CUKILN_GIVES_INT, __signbit)
__CUKILN_NEVER_THROWS(int __finitel(long double)) __CUKILN_NEVER_THROWS(int __isinfl(long double))
__CUKILN_NEVER_THROWS(int __isnanl(long double)) __CUKILN_NEVER_THROWS(int __signbitl(long double))
#endif
#if defined(__cukiln_uses_include) || defined(__cukiln_uses___sin) || defined(__cukiln_uses___cos) || \
    defined(__cukiln_uses___tan) || defined(__cukiln_uses___exp) || defined(__cukiln_uses___log) || \
    defined(__cukiln_uses___pow)
__CUKILN_NEVER_THROWS(float __sinf(float)) __CUKILN_NEVER_THROWS(float __cosf(float))
__CUKILN_NEVER_THROWS(float __tanf(float)) __CUKILN_NEVER_THROWS(float __tanhf(float))
__CUKILN_NEVER_THROWS(float __expf(float)) __CUKILN_NEVER_THROWS(float __exp10f(float))
__CUKILN_NEVER_THROWS(float __logf(float)) __CUKILN_NEVER_THROWS(float __log2f(float))
__CUKILN_NEVER_THROWS(float __log10f(float)) __CUKILN_NEVER_THROWS(float __powf(float, float))
__CUKILN_NEVER_THROWS(void __sincosf(float, float*, float*))
#endif
    // clang-format on
