// `byte`, of <cstddef>.
#pragma once

#if __cplusplus >= 201703L
#include <cukiln/std/config.h>

__CUKILN_BEGIN_STD

enum class byte : unsigned char {};

#define __CUKILN_BYTE_OPERATOR(_Operator, _Operand, ...)                                            \
  __VA_ARGS__ __CUKILN_CONSTEXPR byte operator _Operator(byte __a, _Operand __b) noexcept {         \
    return byte((unsigned char)(unsigned(__a) _Operator unsigned(__b)));                            \
  }                                                                                                 \
  __VA_ARGS__ __CUKILN_CONSTEXPR byte& operator _Operator## = (byte & __a, _Operand __b) noexcept { \
    return __a = __a _Operator __b;                                                                 \
  }
__CUKILN_BYTE_OPERATOR(|, byte)
__CUKILN_BYTE_OPERATOR(&, byte)
__CUKILN_BYTE_OPERATOR(^, byte)
__CUKILN_BYTE_OPERATOR(<<, _Integer, template <class _Integer, _Integer = 0, class = char[!__is_enum(_Integer)]>)
__CUKILN_BYTE_OPERATOR(>>, _Integer, template <class _Integer, _Integer = 0, class = char[!__is_enum(_Integer)]>)
__CUKILN_CONSTEXPR byte operator~(byte __b) noexcept { return byte((unsigned char)~unsigned(__b)); }

template <class _Integer>
__CUKILN_CONSTEXPR _Integer to_integer(byte __b) noexcept {
  return _Integer(__b);
}

__CUKILN_END_STD
#endif
