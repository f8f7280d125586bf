// <bit>. CUDA's intrinsics cannot be used in constant expressions, so those count bit by bit.
#pragma once

#include <cukiln/std/type_traits.h>

__CUKILN_BEGIN_STD

enum class endian { little = 1234, big = 4321, native = little };

template <class _To, class _From>
  requires(sizeof(_To) == sizeof(_From) && __is_trivially_copyable(_To) && __is_trivially_copyable(_From))
__CUKILN_CONSTEXPR _To bit_cast(const _From& __from) noexcept {
  return __builtin_bit_cast(_To, __from);
}

template <class _Tp>
concept __word = is_integral_v<_Tp> && is_same_v<_Tp, typename __integer<_Tp>::__as_unsigned>;
template <class _Tp>
inline constexpr int __bits_in = 8 * sizeof(_Tp);

template <__word _Tp>
__CUKILN_CONSTEXPR int popcount(_Tp __x) noexcept {
  if (!__builtin_is_constant_evaluated() && sizeof(_Tp) <= 8) return sizeof(_Tp) <= 4 ? __popc(__x) : __popcll(__x);
  int __count = 0;
  for (; __x != 0; __x &= __x - 1) ++__count;
  return __count;
}
template <__word _Tp>
__CUKILN_CONSTEXPR _Tp bit_width(_Tp __x) noexcept {
  if (!__builtin_is_constant_evaluated() && sizeof(_Tp) <= 8)
    return sizeof(_Tp) <= 4 ? 32 - __clz(__x) : 64 - __clzll(__x);
  _Tp __width = 0;
  for (; __x != 0; __x >>= 1) ++__width;
  return __width;
}
template <__word _Tp>
__CUKILN_CONSTEXPR int countl_zero(_Tp __x) noexcept {
  return __bits_in<_Tp> - std::bit_width(__x);
}
template <__word _Tp>
__CUKILN_CONSTEXPR int countr_zero(_Tp __x) noexcept {
  return std::popcount(_Tp(~__x & (__x - 1)));
}
template <__word _Tp>
__CUKILN_CONSTEXPR int countl_one(_Tp __x) noexcept {
  return std::countl_zero(_Tp(~__x));
}
template <__word _Tp>
__CUKILN_CONSTEXPR int countr_one(_Tp __x) noexcept {
  return std::countr_zero(_Tp(~__x));
}
template <__word _Tp>
__CUKILN_CONSTEXPR bool has_single_bit(_Tp __x) noexcept {
  return std::popcount(__x) == 1;
}
template <__word _Tp>
__CUKILN_CONSTEXPR _Tp bit_floor(_Tp __x) noexcept {
  return __x == 0 ? 0 : _Tp(1) << (std::bit_width(__x) - 1);
}
template <__word _Tp>
__CUKILN_CONSTEXPR _Tp bit_ceil(_Tp __x) noexcept {
  return __x <= 1 ? 1 : _Tp(1) << std::bit_width(_Tp(__x - 1));
}
template <__word _Tp>
__CUKILN_CONSTEXPR _Tp rotl(_Tp __x, int __count) noexcept {
  constexpr unsigned __mask = __bits_in<_Tp> - 1;
  return __x << (__count & __mask) | __x >> (-unsigned(__count) & __mask);
}
template <__word _Tp>
__CUKILN_CONSTEXPR _Tp rotr(_Tp __x, int __count) noexcept {
  return std::rotl(__x, -unsigned(__count));
}

__CUKILN_END_STD
