// The limits of the integer types.
#pragma once

// `#` can show how a macro is spelled, so these have g++'s digits, spaces and parentheses.
// clang-format off
#define CHAR_BIT 8
#define MB_LEN_MAX 16

#define BOOL_MAX 1
#define SCHAR_MIN (-0x7f - 1)
#define SCHAR_MAX 0x7f
#define UCHAR_MAX (0x7f * 2 + 1)
#ifdef __CHAR_UNSIGNED__
#define CHAR_MIN 0
#define CHAR_MAX UCHAR_MAX
#else
#define CHAR_MIN SCHAR_MIN
#define CHAR_MAX SCHAR_MAX
#endif
#define SHRT_MIN (-0x7fff - 1)
#define SHRT_MAX 0x7fff
#define USHRT_MAX (0x7fff * 2 + 1)
#define INT_MIN (-0x7fffffff - 1)
#define INT_MAX 0x7fffffff
#define UINT_MAX (0x7fffffff * 2U + 1U)
#define LONG_MIN (-0x7fffffffffffffffL - 1L)
#define LONG_MAX 0x7fffffffffffffffL
#define ULONG_MAX (0x7fffffffffffffffL * 2UL + 1UL)
#define LLONG_MIN (-0x7fffffffffffffffLL-1)
#define LLONG_MAX 0x7fffffffffffffffLL
#define ULLONG_MAX (0x7fffffffffffffffLL * 2ULL + 1)
#define LONG_LONG_MIN (-0x7fffffffffffffffLL - 1LL)
#define LONG_LONG_MAX 0x7fffffffffffffffLL
#define ULONG_LONG_MAX (0x7fffffffffffffffLL * 2ULL + 1ULL)

#define BOOL_WIDTH 1
#define CHAR_WIDTH 8
#define SCHAR_WIDTH 8
#define UCHAR_WIDTH 8
#define SHRT_WIDTH 16
#define USHRT_WIDTH 16
#define INT_WIDTH 32
#define UINT_WIDTH 32
#define LONG_WIDTH 64
#define ULONG_WIDTH 64
#define LLONG_WIDTH 64
#define ULLONG_WIDTH 64
// clang-format on
