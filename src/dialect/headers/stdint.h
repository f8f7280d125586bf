// The integers of fixed width and their limits, as on 64-bit Linux.
#pragma once

typedef signed char int8_t, int_least8_t, int_fast8_t;
typedef short int16_t, int_least16_t;
typedef int int32_t, int_least32_t;
typedef long int64_t, int_least64_t, int_fast16_t, int_fast32_t, int_fast64_t, intptr_t, intmax_t;
typedef unsigned char uint8_t, uint_least8_t, uint_fast8_t;
typedef unsigned short uint16_t, uint_least16_t;
typedef unsigned uint32_t, uint_least32_t;
typedef unsigned long uint64_t, uint_least64_t, uint_fast16_t, uint_fast32_t, uint_fast64_t, uintptr_t, uintmax_t;

// `#` can show how a macro is spelled, so these have the C library's spaces and parentheses.
// clang-format off
#define INT8_MAX (127)
#define INT8_MIN (-128)
#define INT8_WIDTH 8
#define UINT8_MAX (255)
#define UINT8_WIDTH 8
#define INT16_MAX (32767)
#define INT16_MIN (-32767-1)
#define INT16_WIDTH 16
#define UINT16_MAX (65535)
#define UINT16_WIDTH 16
#define INT32_MAX (2147483647)
#define INT32_MIN (-2147483647-1)
#define INT32_WIDTH 32
#define UINT32_MAX (4294967295U)
#define UINT32_WIDTH 32
#define INT64_MAX (9223372036854775807L)
#define INT64_MIN (-9223372036854775807L-1)
#define INT64_WIDTH 64
#define UINT64_MAX (18446744073709551615UL)
#define UINT64_WIDTH 64
#define INTMAX_MAX (9223372036854775807L)
#define INTMAX_MIN (-9223372036854775807L-1)
#define INTMAX_WIDTH 64
#define UINTMAX_MAX (18446744073709551615UL)
#define UINTMAX_WIDTH 64
#define INTPTR_MAX (9223372036854775807L)
#define INTPTR_MIN (-9223372036854775807L-1)
#define INTPTR_WIDTH 64
#define UINTPTR_MAX (18446744073709551615UL)
#define UINTPTR_WIDTH 64
#define INT_FAST8_MAX (127)
#define INT_FAST8_MIN (-128)
#define INT_FAST8_WIDTH 8
#define UINT_FAST8_MAX (255)
#define UINT_FAST8_WIDTH 8
#define INT_FAST16_MAX (9223372036854775807L)
#define INT_FAST16_MIN (-9223372036854775807L-1)
#define INT_FAST16_WIDTH 64
#define UINT_FAST16_MAX (18446744073709551615UL)
#define UINT_FAST16_WIDTH 64
#define INT_FAST32_MAX (9223372036854775807L)
#define INT_FAST32_MIN (-9223372036854775807L-1)
#define INT_FAST32_WIDTH 64
#define UINT_FAST32_MAX (18446744073709551615UL)
#define UINT_FAST32_WIDTH 64
#define INT_FAST64_MAX (9223372036854775807L)
#define INT_FAST64_MIN (-9223372036854775807L-1)
#define INT_FAST64_WIDTH 64
#define UINT_FAST64_MAX (18446744073709551615UL)
#define UINT_FAST64_WIDTH 64
#define INT_LEAST8_MAX (127)
#define INT_LEAST8_MIN (-128)
#define INT_LEAST8_WIDTH 8
#define UINT_LEAST8_MAX (255)
#define UINT_LEAST8_WIDTH 8
#define INT_LEAST16_MAX (32767)
#define INT_LEAST16_MIN (-32767-1)
#define INT_LEAST16_WIDTH 16
#define UINT_LEAST16_MAX (65535)
#define UINT_LEAST16_WIDTH 16
#define INT_LEAST32_MAX (2147483647)
#define INT_LEAST32_MIN (-2147483647-1)
#define INT_LEAST32_WIDTH 32
#define UINT_LEAST32_MAX (4294967295U)
#define UINT_LEAST32_WIDTH 32
#define INT_LEAST64_MAX (9223372036854775807L)
#define INT_LEAST64_MIN (-9223372036854775807L-1)
#define INT_LEAST64_WIDTH 64
#define UINT_LEAST64_MAX (18446744073709551615UL)
#define UINT_LEAST64_WIDTH 64
#define PTRDIFF_MAX (9223372036854775807L)
#define PTRDIFF_MIN (-9223372036854775807L-1)
#define PTRDIFF_WIDTH 64
#define SIG_ATOMIC_MAX (2147483647)
#define SIG_ATOMIC_MIN (-2147483647-1)
#define SIG_ATOMIC_WIDTH 32
#define SIZE_MAX (18446744073709551615UL)
#define SIZE_WIDTH 64
#define WCHAR_WIDTH 32
#define WINT_MAX (4294967295u)
#define WINT_MIN (0u)
#define WINT_WIDTH 32
// clang-format on
#define WCHAR_MAX __WCHAR_MAX__
#define WCHAR_MIN __WCHAR_MIN__

#define INT8_C(__value) __value
#define INT16_C(__value) __value
#define INT32_C(__value) __value
#define INT64_C(__value) __value##L
#define INTMAX_C(__value) __value##L
#define UINT8_C(__value) __value
#define UINT16_C(__value) __value
#define UINT32_C(__value) __value##U
#define UINT64_C(__value) __value##UL
#define UINTMAX_C(__value) __value##UL
