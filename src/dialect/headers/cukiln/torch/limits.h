// `std::numeric_limits` of torch's narrow floats. The figures are torch's, also where they do not follow from the
// format.
#pragma once

#ifdef __CUDACC_RTC__
#include <cukiln/std/limits.h>
#endif

namespace __cukiln_limits {

template <class _Tp, int _Digits, int _Digits10, int _MaxDigits10, int _MinExponent, int _MinExponent10,
          int _MaxExponent, int _MaxExponent10>
struct _Format {
  static constexpr bool is_specialized = true, is_signed = true, is_integer = false, is_exact = false;
  static constexpr bool is_bounded = true, is_modulo = false, is_iec559 = false, traps = false, tinyness_before = false;
  static constexpr bool has_infinity = false, has_quiet_NaN = true, has_signaling_NaN = sizeof(_Tp) == 2;
  static constexpr bool has_denorm_loss = sizeof(_Tp) == 1;
  static constexpr ::std::float_denorm_style has_denorm = ::std::denorm_present;
  static constexpr ::std::float_round_style round_style = ::std::round_to_nearest;
  static constexpr int radix = 2, digits = _Digits, digits10 = _Digits10, max_digits10 = _MaxDigits10;
  static constexpr int min_exponent = _MinExponent, min_exponent10 = _MinExponent10;
  static constexpr int max_exponent = _MaxExponent, max_exponent10 = _MaxExponent10;
};

}  // namespace __cukiln_limits

// The values are bits.
#define __CUKILN_VALUE(_Tp, __name, __bits) \
  __CUKILN_SHARED static constexpr c10::_Tp __name() { return c10::_Tp(__bits, c10::_Tp::from_bits()); }
#define __CUKILN_VALUES(_Tp, __least, __most, __lowest_bits, __not_a_number) \
  __CUKILN_VALUE(_Tp, min, __least)                                          \
  __CUKILN_VALUE(_Tp, max, __most)                                           \
  __CUKILN_VALUE(_Tp, lowest, __lowest_bits)                                 \
  __CUKILN_VALUE(_Tp, quiet_NaN, __not_a_number)                             \
  __CUKILN_VALUE(_Tp, denorm_min, __least == 0 ? 0 : 1)
// It is a template so that it may fail to be a constant, where the release is not known.
#define __CUKILN_VALUE_BY_RELEASE(_Tp, __name, __is_later, __later, __earlier) \
  template <class _Answer = bool>                                              \
  __CUKILN_VALUE(_Tp, __name, _Answer(__is_later) ? __later : __earlier)

namespace std {

template <>
struct numeric_limits<c10::Half> : __cukiln_limits::_Format<c10::Half, 11, 3, 5, -13, -4, 16, 4> {
  static constexpr bool has_infinity = true, is_iec559 = true;
  __CUKILN_VALUES(Half, 0x0400, 0x7bff, 0xfbff, 0x7e00)
  __CUKILN_VALUE(Half, round_error, 0x3800)
  __CUKILN_VALUE(Half, epsilon, 0x1400)
  __CUKILN_VALUE(Half, infinity, 0x7c00)
  __CUKILN_VALUE(Half, signaling_NaN, 0x7d00)
};

template <>
struct numeric_limits<c10::BFloat16> : __cukiln_limits::_Format<c10::BFloat16, 8, 2, 4, -125, -37, 128, 38> {
  static constexpr bool has_infinity = true;
  __CUKILN_VALUES(BFloat16, 0x0080, 0x7f7f, 0xff7f, 0x7fc0)
  __CUKILN_VALUE(BFloat16, round_error, 0x3f00)
  __CUKILN_VALUE(BFloat16, epsilon, 0x3c00)
  __CUKILN_VALUE(BFloat16, infinity, 0x7f80)
#ifdef __cukiln_uses_signaling_NaN
#include "/<flags>/torch/has_signaling_bfloat16"
  __CUKILN_VALUE_BY_RELEASE(BFloat16, signaling_NaN, __cukiln_torch_has_signaling_bfloat16, 0x7fa0, 0x7f80)
#endif
};

#ifdef __cukiln_uses_Float8_e4m3fn
template <>
struct numeric_limits<c10::Float8_e4m3fn> : __cukiln_limits::_Format<c10::Float8_e4m3fn, 4, 0, 3, -5, -1, 8, 2> {
  __CUKILN_VALUES(Float8_e4m3fn, 0x08, 0x7e, 0xfe, 0x7f)
  __CUKILN_VALUE(Float8_e4m3fn, round_error, 0x30)
  __CUKILN_VALUE(Float8_e4m3fn, epsilon, 0x20)
};

template <>
struct numeric_limits<c10::Float8_e4m3fnuz> : __cukiln_limits::_Format<c10::Float8_e4m3fnuz, 4, 0, 3, -6, -1, 8, 2> {
  __CUKILN_VALUES(Float8_e4m3fnuz, 0x08, 0x7f, 0xff, 0x80)
  __CUKILN_VALUE(Float8_e4m3fnuz, round_error, 0x38)
  __CUKILN_VALUE(Float8_e4m3fnuz, epsilon, 0x28)
  __CUKILN_VALUE(Float8_e4m3fnuz, infinity, 0x80)
};
#endif

#ifdef __cukiln_uses_Float8_e5m2
template <>
struct numeric_limits<c10::Float8_e5m2> : __cukiln_limits::_Format<c10::Float8_e5m2, 3, 0, 2, -13, -4, 16, 4> {
  static constexpr bool has_infinity = true;
#ifdef __cukiln_uses_has_quiet_NaN
#include "/<flags>/torch/has_quiet_e5m2"
  static constexpr bool has_quiet_NaN = __cukiln_torch_has_quiet_e5m2;
#endif
  __CUKILN_VALUES(Float8_e5m2, 0x04, 0x7b, 0xfb, 0x7f)
  __CUKILN_VALUE(Float8_e5m2, round_error, 0x38)
  __CUKILN_VALUE(Float8_e5m2, epsilon, 0x34)
  __CUKILN_VALUE(Float8_e5m2, infinity, 0x7c)
};
#endif

#ifdef __cukiln_uses_Float8_e5m2fnuz
template <>
struct numeric_limits<c10::Float8_e5m2fnuz> : __cukiln_limits::_Format<c10::Float8_e5m2fnuz, 3, 0, 2, -14, -4, 16, 4> {
  __CUKILN_VALUES(Float8_e5m2fnuz, 0x04, 0x7f, 0xff, 0x80)
#if defined(__cukiln_uses_epsilon) || defined(__cukiln_uses_round_error)
#include "/<flags>/torch/has_wide_fnuz_error"
  __CUKILN_VALUE_BY_RELEASE(Float8_e5m2fnuz, epsilon, __cukiln_torch_has_wide_fnuz_error, 0x38, 0x34)
  __CUKILN_VALUE_BY_RELEASE(Float8_e5m2fnuz, round_error, __cukiln_torch_has_wide_fnuz_error, 0x3c, 0x38)
#endif
  __CUKILN_VALUE(Float8_e5m2fnuz, infinity, 0x80)
};
#endif

#ifdef __cukiln_uses_Float8_e8m0fnu
template <>
struct numeric_limits<c10::Float8_e8m0fnu>
    : __cukiln_limits::_Format<c10::Float8_e8m0fnu, 1, 0, 1, -126, -38, 128, 38> {
  static constexpr bool is_signed = false, has_denorm_loss = false;
  static constexpr float_denorm_style has_denorm = denorm_absent;
  __CUKILN_VALUES(Float8_e8m0fnu, 0, 0xfe, 0, 0xff)
  __CUKILN_VALUE(Float8_e8m0fnu, round_error, 0x7e)
  __CUKILN_VALUE(Float8_e8m0fnu, epsilon, 0x7f)
};
#endif

template <class _Tp>
struct numeric_limits<c10::complex<_Tp>> : numeric_limits<_Tp> {};

}  // namespace std
