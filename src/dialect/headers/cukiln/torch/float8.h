// torch's 8-bit floats, which work as its 16-bit ones do.
#pragma once

namespace __cukiln_float8 {

__CUKILN_SHARED inline int __larger(int __a, int __b) { return __a < __b ? __b : __a; }

// The bits of a magnitude that is within a format's range, or one step past it.
template <int _Mantissa, int _Bias>
__CUKILN_SHARED inline unsigned __narrow(float __magnitude) {
  const int __exponent = __larger(static_cast<int>(__cukiln_bits::__of(__magnitude) >> 23) - 127, 1 - _Bias);
  const float __in_steps = __magnitude * __cukiln_bits::__as_float((127 + _Mantissa - __exponent) << 23);
  return ((__exponent + _Bias - 1) << _Mantissa) + static_cast<unsigned>(rintf(__in_steps));
}

template <int _Mantissa, int _Bias>
__CUKILN_SHARED inline float __widen(unsigned __bits) {
  const int __exponent = (__bits & 0x7f) >> _Mantissa;
  const int __steps = (__bits & ((1 << _Mantissa) - 1)) + (__exponent == 0 ? 0 : 1 << _Mantissa);
  const float __magnitude =
      __steps * __cukiln_bits::__as_float((127 - _Mantissa - _Bias + __larger(__exponent, 1)) << 23);
  return __cukiln_bits::__as_float(__cukiln_bits::__of(__magnitude) | (__bits & 0x80) << 24);
}

__CUKILN_SHARED inline unsigned __sign_of(float __value) { return __cukiln_bits::__of(__value) >> 24 & 0x80; }

}  // namespace __cukiln_float8

namespace c10 {

#define __CUKILN_FLOAT8_OPERATORS(_Tp) \
  __CUKILN_NARROW_OPERATORS(_Tp)       \
  __CUKILN_SHARED inline _Tp operator-(const _Tp& __a) { return -float(__a); }

// The two types with four bits of exponent have `isinf` only in later releases.
#ifdef __cukiln_uses_isinf
#include "/<flags>/torch/has_isinf_on_e4m3"
#endif
#define __CUKILN_NEVER_INFINITE \
  __CUKILN_SHARED bool isinf() const { return false; }
#if defined(__cukiln_uses_isinf) && __cukiln_torch_has_isinf_on_e4m3
#define __CUKILN_E4M3_ISINF __CUKILN_NEVER_INFINITE
#else
#define __CUKILN_E4M3_ISINF
#endif

#ifdef __cukiln_uses_Float8_e4m3fn
#include "/<flags>/torch/saturates_fp8"

// It has no infinity. What is too large becomes NaN in earlier releases, and the largest number in later ones.
struct alignas(1) Float8_e4m3fn {
  __CUKILN_NARROW_MEMBERS(Float8_e4m3fn, uint8_t)
  __CUKILN_SHARED Float8_e4m3fn(float __value)
      : x(fabsf(__value) < 480 ? __cukiln_float8::__narrow<3, 7>(fabsf(__value)) : 0x7f) {
    if (__cukiln_torch_saturates_fp8 && x == 0x7f && __value == __value) x = 0x7e;
    x |= __cukiln_float8::__sign_of(__value);
  }
  __CUKILN_SHARED operator float() const {
    return isnan() ? __cukiln_bits::__as_float(0x7ff00000 | (x & 0x80) << 24) : __cukiln_float8::__widen<3, 7>(x);
  }
  __CUKILN_SHARED bool isnan() const { return (x & 0x7f) == 0x7f; }
  __CUKILN_E4M3_ISINF
};
__CUKILN_FLOAT8_OPERATORS(Float8_e4m3fn)
#endif

// The high byte of a half.
struct alignas(1) Float8_e5m2 {
  __CUKILN_NARROW_MEMBERS(Float8_e5m2, uint8_t)
  __CUKILN_SHARED Float8_e5m2(float __value)
      : x(fabsf(__value) < 65536 ? __cukiln_float8::__narrow<2, 15>(fabsf(__value)) : 0x7c) {
    if (__value != __value) x = 0x7f;
    x |= __cukiln_float8::__sign_of(__value);
  }
  __CUKILN_SHARED operator float() const { return __cukiln_bits::__from_half(x << 8); }
  __CUKILN_SHARED bool isnan() const { return (x & 0x7f) > 0x7c; }
  __CUKILN_SHARED bool isinf() const { return (x & 0x7f) == 0x7c; }
};
__CUKILN_FLOAT8_OPERATORS(Float8_e5m2)

// These two have no negative zero and no infinity, and 0x80 is their one NaN.
#define __CUKILN_UNSIGNED_ZERO(_Tp, __mantissa, __bias, __limit, __isinf)                                       \
  struct alignas(1) _Tp {                                                                                       \
    __CUKILN_NARROW_MEMBERS(_Tp, uint8_t)                                                                       \
    __CUKILN_SHARED _Tp(float __value)                                                                          \
        : x(fabsf(__value) < __limit ? __cukiln_float8::__narrow<__mantissa, __bias>(fabsf(__value)) : 0x80) {  \
      if (x != 0) x |= __cukiln_float8::__sign_of(__value);                                                     \
    }                                                                                                           \
    __CUKILN_SHARED operator float() const {                                                                    \
      return isnan() ? __cukiln_bits::__as_float(0x7f800001) : __cukiln_float8::__widen<__mantissa, __bias>(x); \
    }                                                                                                           \
    __CUKILN_SHARED bool isnan() const { return x == 0x80; }                                                    \
    __isinf                                                                                                     \
  };                                                                                                            \
  __CUKILN_FLOAT8_OPERATORS(_Tp)
__CUKILN_UNSIGNED_ZERO(Float8_e4m3fnuz, 3, 8, 256, __CUKILN_E4M3_ISINF)
__CUKILN_UNSIGNED_ZERO(Float8_e5m2fnuz, 2, 16, 65536, __CUKILN_NEVER_INFINITE)

#ifdef __cukiln_uses_Float8_e8m0fnu
#include "/<flags>/torch/rounds_e8m0_by_two_bits"

// A float's exponent alone, so a power of two. Ties round up. Releases differ on where a subnormal does.
struct alignas(1) Float8_e8m0fnu {
  __CUKILN_NARROW_MEMBERS(Float8_e8m0fnu, uint8_t)
  __CUKILN_SHARED Float8_e8m0fnu(float __value) : x(__cukiln_bits::__of(__value) >> 23) {
    const unsigned __mantissa = __cukiln_bits::__of(__value) & 0x7fffff;
    const unsigned __subnormal_bound = __cukiln_torch_rounds_e8m0_by_two_bits ? 0x600000 : 0x400001;
    if (x != 0xff && __mantissa >= (x == 0 ? __subnormal_bound : 0x400000)) ++x;
  }
  __CUKILN_SHARED operator float() const { return __cukiln_bits::__as_float(x == 0 ? 0x400000 : x << 23 | isnan()); }
  __CUKILN_SHARED bool isnan() const { return x == 0xff; }
};
#endif

}  // namespace c10
