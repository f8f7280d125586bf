// <limits>. As in libstdc++, `__half` and the like get the primary template, in which everything is zero.
#pragma once

#include <cukiln/std/config.h>

__CUKILN_BEGIN_STD

enum float_round_style {
  round_indeterminate = -1,
  round_toward_zero = 0,
  round_to_nearest = 1,
  round_toward_infinity = 2,
  round_toward_neg_infinity = 3
};
enum float_denorm_style { denorm_indeterminate = -1, denorm_absent = 0, denorm_present = 1 };

#define __CUKILN_LIMIT(_Name, _Value) \
  static __CUKILN_CONSTEXPR _Tp _Name() noexcept { return _Value; }

// The constants of every kind of number. A format gives those that do not follow from the kind.
template <class _Tp, class _Format>
struct __limits {
  static constexpr bool is_specialized = _Format::__is_whole || _Format::__is_fractional;
  static constexpr bool is_bounded = is_specialized;
  static constexpr bool is_signed = _Format::__has_negatives;
  static constexpr bool is_integer = _Format::__is_whole;
  static constexpr bool is_exact = is_integer;
  static constexpr bool is_modulo = is_integer && !is_signed && _Format::__digits > 1;
  static constexpr bool is_iec559 = _Format::__is_fractional;
  static constexpr bool has_infinity = is_iec559;
  static constexpr bool has_quiet_NaN = is_iec559;
  static constexpr bool has_signaling_NaN = is_iec559;
  static constexpr float_denorm_style has_denorm = is_iec559 ? denorm_present : denorm_absent;
  static constexpr bool has_denorm_loss = false;
  static constexpr bool traps = is_integer;
  static constexpr bool tinyness_before = false;
  static constexpr float_round_style round_style = is_iec559 ? round_to_nearest : round_toward_zero;
  static constexpr int radix = is_specialized ? 2 : 0;
  static constexpr int digits = _Format::__digits;
  // A binary digit is worth 0.30103 decimal ones.
  static constexpr int digits10 = (digits - is_iec559) * 30103 / 100000;
  static constexpr int max_digits10 = is_iec559 ? 2 + digits * 30103 / 100000 : 0;
  static constexpr int max_exponent = _Format::__max_exponent;
  static constexpr int min_exponent = is_iec559 ? 3 - max_exponent : 0;
  static constexpr int max_exponent10 = max_exponent * 30103 / 100000;
  static constexpr int min_exponent10 = (min_exponent - is_iec559) * 30103 / 100000;

  __CUKILN_LIMIT(min, _Tp())
  __CUKILN_LIMIT(max, _Tp())
  __CUKILN_LIMIT(lowest, _Tp())
  __CUKILN_LIMIT(epsilon, _Tp())
  __CUKILN_LIMIT(round_error, _Tp())
  __CUKILN_LIMIT(infinity, _Tp())
  __CUKILN_LIMIT(quiet_NaN, _Tp())
  __CUKILN_LIMIT(signaling_NaN, _Tp())
  __CUKILN_LIMIT(denorm_min, _Tp())
};
template <bool _Integer, bool _Signed, int _Digits, int _MaxExponent>
struct __format {
  enum : bool { __is_whole = _Integer, __is_fractional = _MaxExponent != 0, __has_negatives = _Signed };
  enum : int { __digits = _Digits, __max_exponent = _MaxExponent };
};

template <class _Tp, int _Bits = 8 * sizeof(_Tp), bool _Signed = (_Tp(0) > _Tp(-1))>
struct __integer_limits : __limits<_Tp, __format<true, _Signed, _Bits - _Signed, 0>> {
  __CUKILN_LIMIT(max, _Tp(((_Tp(1) << (_Bits - _Signed - 1)) - 1) * 2 + 1))
  __CUKILN_LIMIT(min, _Tp(_Signed ? _Tp(-1) - max() : 0))
  __CUKILN_LIMIT(lowest, min())
};

// The signalling NaNs are those of nvcc, which are quiet.
#define __CUKILN_FLOAT_LIMITS(_Class, _Digits, _MaxExponent, _Min, _Max, _Epsilon, _DenormMin, _Signaling) \
  template <class _Tp>                                                                                     \
  struct _Class : __limits<_Tp, __format<false, true, _Digits, _MaxExponent>> {                            \
    __CUKILN_LIMIT(min, _Min)                                                                              \
    __CUKILN_LIMIT(max, _Max)                                                                              \
    __CUKILN_LIMIT(lowest, -_Max)                                                                          \
    __CUKILN_LIMIT(epsilon, _Epsilon)                                                                      \
    __CUKILN_LIMIT(round_error, 0.5f)                                                                      \
    __CUKILN_LIMIT(infinity, __builtin_bit_cast(float, 0x7f800000))                                        \
    __CUKILN_LIMIT(quiet_NaN, __builtin_bit_cast(float, 0x7fc00000))                                       \
    __CUKILN_LIMIT(signaling_NaN, _Signaling)                                                              \
    __CUKILN_LIMIT(denorm_min, _DenormMin)                                                                 \
  };
__CUKILN_FLOAT_LIMITS(__float_limits, 24, 128, 1.17549435082228750797e-38F, 3.40282346638528859812e+38F,
                      1.1920928955078125e-7F, 1.40129846432481707092e-45F, __builtin_bit_cast(float, 0x7fc00001))
__CUKILN_FLOAT_LIMITS(__double_limits, 53, 1024, 2.22507385850720138309e-308, 1.79769313486231570815e+308,
                      2.22044604925031308085e-16, 4.94065645841246544177e-324,
                      __builtin_bit_cast(double, 0x7ff8000000000001))

// Device code has no `long double`, so only its constants can be used.
template <class _Tp, int _Digits>
struct __long_double_limits : __limits<_Tp, __format<false, true, _Digits, 16384>> {
  __host__ static _Tp min(), max(), lowest(), epsilon(), round_error(), infinity(), quiet_NaN(), signaling_NaN(),
      denorm_min();
};

// Specialising `numeric_limits` itself would instantiate the limits of every type, which takes 10 ms.
template <class _Tp>
struct __limits_of {
  using type = __limits<_Tp, __format<false, false, 0, 0>>;
};
#define __CUKILN_LIMITS(_Type, ...) \
  template <>                       \
  struct __limits_of<_Type> {       \
    using type = __VA_ARGS__;       \
  };
#define __CUKILN_INTEGER_LIMITS(_Type) __CUKILN_LIMITS(_Type, __integer_limits<_Type>)
// clang-format off
__CUKILN_INTEGER_LIMITS(char) __CUKILN_INTEGER_LIMITS(signed char) __CUKILN_INTEGER_LIMITS(unsigned char)
__CUKILN_INTEGER_LIMITS(wchar_t) __CUKILN_INTEGER_LIMITS(char16_t) __CUKILN_INTEGER_LIMITS(char32_t)
__CUKILN_INTEGER_LIMITS(short) __CUKILN_INTEGER_LIMITS(unsigned short)
__CUKILN_INTEGER_LIMITS(int) __CUKILN_INTEGER_LIMITS(unsigned)
__CUKILN_INTEGER_LIMITS(long) __CUKILN_INTEGER_LIMITS(unsigned long)
__CUKILN_INTEGER_LIMITS(long long) __CUKILN_INTEGER_LIMITS(unsigned long long)
#ifdef __cpp_char8_t
__CUKILN_INTEGER_LIMITS(char8_t)
#endif
#ifdef __CUDACC_RTC_INT128__
__CUKILN_INTEGER_LIMITS(__int128) __CUKILN_INTEGER_LIMITS(unsigned __int128)
#endif
__CUKILN_LIMITS(bool, __integer_limits<bool, 1>)
__CUKILN_LIMITS(float, __float_limits<float>)
__CUKILN_LIMITS(double, __double_limits<double>)
#ifdef __aarch64__
__CUKILN_LIMITS(long double, __long_double_limits<long double, 113>)
#else
__CUKILN_LIMITS(long double, __long_double_limits<long double, 64>)
#endif
// clang-format on

template <class _Tp>
struct numeric_limits : __limits_of<_Tp>::type {};
template <class _Tp>
struct numeric_limits<const _Tp> : numeric_limits<_Tp> {};
template <class _Tp>
struct numeric_limits<volatile _Tp> : numeric_limits<_Tp> {};
template <class _Tp>
struct numeric_limits<const volatile _Tp> : numeric_limits<_Tp> {};

__CUKILN_END_STD
