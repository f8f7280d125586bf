// The parts of the C library that nvcc gives unasked, because its cuda_runtime.h includes <limits.h>, <stddef.h>,
// <stdlib.h>, <stdio.h>, <string.h>, <ctype.h>, <time.h>, <assert.h> and <math.h>.
//
// Each part is read only if the source has a word that starts like one of its names. The host's functions are left out,
// so that device code that calls one fails at that line, and a source for NVRTC may have its own `strlen`.
#pragma once

// A source for NVRTC may declare these as libcu++ does there. libcu++ then keeps its own; see c_library_edits.hpp.
#if defined(__cukiln_own_int64_t) || defined(__cukiln_own_uint64_t) || defined(__cukiln_own_intptr_t) || \
    defined(__cukiln_own_uintptr_t)
#define __cukiln_has_own_integers
#endif

#if defined(__cukiln_uses_BOOL_) || defined(__cukiln_uses_CHAR_) || defined(__cukiln_uses_INT_M) ||      \
    defined(__cukiln_uses_INT_WIDTH) || defined(__cukiln_uses_LLONG_) || defined(__cukiln_uses_LONG_) || \
    defined(__cukiln_uses_MB_LEN) || defined(__cukiln_uses_SCHAR_) || defined(__cukiln_uses_SHRT_) ||    \
    defined(__cukiln_uses_UCHAR_) || defined(__cukiln_uses_UINT_) || defined(__cukiln_uses_ULLONG_) ||   \
    defined(__cukiln_uses_ULONG_) || defined(__cukiln_uses_USHRT_)
#include "c/integer_limits.h"
#endif

#if defined(__cukiln_uses_FP_) || defined(__cukiln_uses_HUGE_VAL) || defined(__cukiln_uses_INFINITY) || \
    defined(__cukiln_uses_MATH_ERR) || defined(__cukiln_uses_MAXFLOAT) || defined(__cukiln_uses_M_) ||  \
    defined(__cukiln_uses_NAN) || defined(__cukiln_uses_SNAN) || defined(__cukiln_uses_issubnormal) ||  \
    defined(__cukiln_uses_math_err)
#include "c/math_macros.h"
#endif

#if defined(__cukiln_uses_ADJ_) || defined(__cukiln_uses_AIO_) || defined(__cukiln_uses_BC_) ||                      \
    defined(__cukiln_uses_BIG_ENDIAN) || defined(__cukiln_uses_BUFSIZ) || defined(__cukiln_uses_BYTE_ORDER) ||       \
    defined(__cukiln_uses_CHARCLASS) || defined(__cukiln_uses_CLOCK) || defined(__cukiln_uses_COLL_) ||              \
    defined(__cukiln_uses_DELAYTIMER) || defined(__cukiln_uses_EOF) || defined(__cukiln_uses_EXIT_) ||               \
    defined(__cukiln_uses_EXPR_NEST) || defined(__cukiln_uses_FD_) || defined(__cukiln_uses_FILENAME_) ||            \
    defined(__cukiln_uses_FOPEN_) || defined(__cukiln_uses_HOST_NAME) || defined(__cukiln_uses_IOV_) ||              \
    defined(__cukiln_uses_LINE_MAX) || defined(__cukiln_uses_LITTLE_ENDIAN) || defined(__cukiln_uses_LOGIN_) ||      \
    defined(__cukiln_uses_LONG_BIT) || defined(__cukiln_uses_L_) || defined(__cukiln_uses_MAX_CANON) ||              \
    defined(__cukiln_uses_MAX_INPUT) || defined(__cukiln_uses_MB_CUR) || defined(__cukiln_uses_MOD_) ||              \
    defined(__cukiln_uses_MQ_) || defined(__cukiln_uses_NAME_MAX) || defined(__cukiln_uses_NFDBITS) ||               \
    defined(__cukiln_uses_NGROUPS) || defined(__cukiln_uses_NL_) || defined(__cukiln_uses_NZERO) ||                  \
    defined(__cukiln_uses_PATH_MAX) || defined(__cukiln_uses_PDP_) || defined(__cukiln_uses_PIPE_BUF) ||             \
    defined(__cukiln_uses_PTHREAD_) || defined(__cukiln_uses_P_tmpdir) || defined(__cukiln_uses_RAND_MAX) ||         \
    defined(__cukiln_uses_RENAME_) || defined(__cukiln_uses_RE_DUP) || defined(__cukiln_uses_RTSIG) ||               \
    defined(__cukiln_uses_SEEK_) || defined(__cukiln_uses_SEM_) || defined(__cukiln_uses_SSIZE_) ||                  \
    defined(__cukiln_uses_STA_) || defined(__cukiln_uses_TIME) || defined(__cukiln_uses_TMP_MAX) ||                  \
    defined(__cukiln_uses_TTY_) || defined(__cukiln_uses_WCONT) || defined(__cukiln_uses_WEXIT) ||                   \
    defined(__cukiln_uses_WIF) || defined(__cukiln_uses_WNO) || defined(__cukiln_uses_WORD_BIT) ||                   \
    defined(__cukiln_uses_WSTOP) || defined(__cukiln_uses_WTERM) || defined(__cukiln_uses_WUNTRACED) ||              \
    defined(__cukiln_uses_XATTR_) || defined(__cukiln_uses_be16) || defined(__cukiln_uses_be32) ||                   \
    defined(__cukiln_uses_be64) || defined(__cukiln_uses_htobe) || defined(__cukiln_uses_htole) ||                   \
    defined(__cukiln_uses_isalnum_) || defined(__cukiln_uses_isalpha_) || defined(__cukiln_uses_isascii) ||          \
    defined(__cukiln_uses_isblank_) || defined(__cukiln_uses_iscntrl_) || defined(__cukiln_uses_isdigit_) ||         \
    defined(__cukiln_uses_isgraph_) || defined(__cukiln_uses_islower_) || defined(__cukiln_uses_isprint_) ||         \
    defined(__cukiln_uses_ispunct_) || defined(__cukiln_uses_isspace_) || defined(__cukiln_uses_isupper_) ||         \
    defined(__cukiln_uses_isxdigit_) || defined(__cukiln_uses_le16) || defined(__cukiln_uses_le32) ||                \
    defined(__cukiln_uses_le64) || defined(__cukiln_uses_stderr) || defined(__cukiln_uses_stdin) ||                  \
    defined(__cukiln_uses_stdout) || defined(__cukiln_uses_strdupa) || defined(__cukiln_uses_strndupa) ||            \
    defined(__cukiln_uses_toascii) || defined(__cukiln_uses__DEFAULT_SOURCE) || defined(__cukiln_uses__LARGEFILE) || \
    defined(__cukiln_uses__POSIX_) || defined(__cukiln_uses__XOPEN_) || defined(__cukiln_uses___BEGIN_DECLS) ||      \
    defined(__cukiln_uses___BIG_ENDIAN) || defined(__cukiln_uses___BYTE_ORDER) || defined(__cukiln_uses___CONCAT) || \
    defined(__cukiln_uses___END_DECLS) || defined(__cukiln_uses___FLOAT_WORD) || defined(__cukiln_uses___GLIBC) ||   \
    defined(__cukiln_uses___GNUC_PREREQ) || defined(__cukiln_uses___GNU_LIBRARY) ||                                  \
    defined(__cukiln_uses___LITTLE_ENDIAN) || defined(__cukiln_uses___PDP_) || defined(__cukiln_uses___STRING) ||    \
    defined(__cukiln_uses___TIMESIZE) || defined(__cukiln_uses___WORDSIZE) ||                                        \
    defined(__cukiln_uses___always_inline) || defined(__cukiln_uses___attribute_noinline) ||                         \
    defined(__cukiln_uses___attribute_used) || defined(__cukiln_uses___glibc_)
#include "c/system_macros.h"
#endif

#if defined(__cukiln_uses_FILE) || defined(__cukiln_uses__IO_FILE) || defined(__cukiln_uses___int) ||            \
    defined(__cukiln_uses___off) || defined(__cukiln_uses___quad) || defined(__cukiln_uses___ssize) ||           \
    defined(__cukiln_uses___time) || defined(__cukiln_uses___u_) || defined(__cukiln_uses___uint) ||             \
    defined(__cukiln_uses_blkcnt) || defined(__cukiln_uses_blksize_t) || defined(__cukiln_uses_caddr_t) ||       \
    defined(__cukiln_uses_clockid_t) || defined(__cukiln_uses_daddr_t) || defined(__cukiln_uses_dev_t) ||        \
    defined(__cukiln_uses_div_t) || defined(__cukiln_uses_double_t) || defined(__cukiln_uses_float_t) ||         \
    defined(__cukiln_uses_fsblkcnt) || defined(__cukiln_uses_fsfilcnt) || defined(__cukiln_uses_gid_t) ||        \
    defined(__cukiln_uses_id_t) || defined(__cukiln_uses_ino64_t) || defined(__cukiln_uses_ino_t) ||             \
    defined(__cukiln_uses_int16_t) || defined(__cukiln_uses_int32_t) || defined(__cukiln_uses_int64_t) ||        \
    defined(__cukiln_uses_int8_t) || defined(__cukiln_uses_key_t) || defined(__cukiln_uses_ldiv_t) ||            \
    defined(__cukiln_uses_lldiv_t) || defined(__cukiln_uses_loff_t) || defined(__cukiln_uses_max_align_t) ||     \
    defined(__cukiln_uses_mode_t) || defined(__cukiln_uses_nlink_t) || defined(__cukiln_uses_off64_t) ||         \
    defined(__cukiln_uses_off_t) || defined(__cukiln_uses_pid_t) || defined(__cukiln_uses_quad_t) ||             \
    defined(__cukiln_uses_register_t) || defined(__cukiln_uses_ssize_t) || defined(__cukiln_uses_suseconds_t) || \
    defined(__cukiln_uses_time) || defined(__cukiln_uses_tm) || defined(__cukiln_uses_u_) ||                     \
    defined(__cukiln_uses_uid_t) || defined(__cukiln_uses_uint) || defined(__cukiln_uses_ulong) ||               \
    defined(__cukiln_uses___struct_tm) || defined(__cukiln_uses__STRUCT_TIMESPEC) ||                             \
    defined(__cukiln_uses_useconds_t) || defined(__cukiln_uses_ushort)
#include "c/types.h"
#endif

#if defined(__cukiln_uses_fd_) || defined(__cukiln_uses_itimerspec) || defined(__cukiln_uses_locale_t) || \
    defined(__cukiln_uses_pthread_) || defined(__cukiln_uses_sigset_t)
#include "c/system_types.h"
#endif

// Only code with one of these words can tell whether a function may throw.
#if defined(__cukiln_uses_noexcept) || defined(__cukiln_uses_is_nothrow_) || defined(__cukiln_uses___is_nothrow_) || \
    defined(__cukiln_uses___has_nothrow_) || defined(__cukiln_uses_move_if_noexcept) ||                              \
    defined(__cukiln_uses_decltype) || defined(__cukiln_uses_is_same)
#include "c/never_throwing.h"
#endif

// Any header may use these without the source naming them.
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_abs) || defined(__cukiln_uses_acos) ||             \
    defined(__cukiln_uses_asin) || defined(__cukiln_uses_atan) || defined(__cukiln_uses_cbrt) ||               \
    defined(__cukiln_uses_ceil) || defined(__cukiln_uses_copysign) || defined(__cukiln_uses_cos) ||            \
    defined(__cukiln_uses_erf) || defined(__cukiln_uses_exp) || defined(__cukiln_uses_fabs) ||                 \
    defined(__cukiln_uses_fdim) || defined(__cukiln_uses_floor) || defined(__cukiln_uses_fma) ||               \
    defined(__cukiln_uses_fmin) || defined(__cukiln_uses_fmod) || defined(__cukiln_uses_fpclassify) ||         \
    defined(__cukiln_uses_frexp) || defined(__cukiln_uses_hypot) || defined(__cukiln_uses_ilogb) ||            \
    defined(__cukiln_uses_isfinite) || defined(__cukiln_uses_isgreater) || defined(__cukiln_uses_isinf) ||     \
    defined(__cukiln_uses_isless) || defined(__cukiln_uses_isnan) || defined(__cukiln_uses_isnormal) ||        \
    defined(__cukiln_uses_issubnormal) || defined(__cukiln_uses_isunordered) || defined(__cukiln_uses_labs) || \
    defined(__cukiln_uses_ldexp) || defined(__cukiln_uses_lgamma) || defined(__cukiln_uses_llabs) ||           \
    defined(__cukiln_uses_llrint) || defined(__cukiln_uses_llround) || defined(__cukiln_uses_log) ||           \
    defined(__cukiln_uses_lrint) || defined(__cukiln_uses_lround) || defined(__cukiln_uses_modf) ||            \
    defined(__cukiln_uses_nan) || defined(__cukiln_uses_nearbyint) || defined(__cukiln_uses_next) ||           \
    defined(__cukiln_uses_pow) || defined(__cukiln_uses_remainder) || defined(__cukiln_uses_remquo) ||         \
    defined(__cukiln_uses_rint) || defined(__cukiln_uses_round) || defined(__cukiln_uses_scalb) ||             \
    defined(__cukiln_uses_signbit) || defined(__cukiln_uses_sin) || defined(__cukiln_uses_sqrt) ||             \
    defined(__cukiln_uses_tan) || defined(__cukiln_uses_tgamma) || defined(__cukiln_uses_trunc)
#include "c/math_overloads.h"
#endif

// NVRTC's own `assert` expands the macros in its message.
#include "c/assertion.h"

// late_macros.h has `__null`.
#undef NULL
#define NULL __null
#ifndef offsetof
// clang-format off
#define offsetof(_Tp, __member) __builtin_offsetof (_Tp, __member)
// clang-format on
#endif
#define alloca(__size) __builtin_alloca(__size)
#define assert_perror(...) assert_perror(__VA_ARGS__)

#if defined(__cukiln_uses_std) || defined(__cukiln_uses_include)
namespace std {
using ::clock;
using ::clock_t;
using ::free;
using ::malloc;
using ::memcpy;
using ::memset;
using ::printf;
}  // namespace std
#endif
