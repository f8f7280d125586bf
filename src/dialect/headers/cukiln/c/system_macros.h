// The macros of the C library that nvcc gives unasked, other than the limits of types and those of <math.h>.
//
// One that only the host can evaluate expands to itself. `#ifdef` then sees it, and device code that uses it fails.
#pragma once

// <endian.h>
#define __LITTLE_ENDIAN 1234
#define __BIG_ENDIAN 4321
#define __PDP_ENDIAN 3412
#define __BYTE_ORDER __LITTLE_ENDIAN
#define __FLOAT_WORD_ORDER __BYTE_ORDER
#define LITTLE_ENDIAN 1234
#define BIG_ENDIAN 4321
#define PDP_ENDIAN 3412
#define BYTE_ORDER 1234
#define htobe16(...) htobe16(__VA_ARGS__)
#define htole16(...) htole16(__VA_ARGS__)
#define be16toh(...) be16toh(__VA_ARGS__)
#define le16toh(...) le16toh(__VA_ARGS__)
#define htobe32(...) htobe32(__VA_ARGS__)
#define htole32(...) htole32(__VA_ARGS__)
#define be32toh(...) be32toh(__VA_ARGS__)
#define le32toh(...) le32toh(__VA_ARGS__)
#define htobe64(...) htobe64(__VA_ARGS__)
#define htole64(...) htole64(__VA_ARGS__)
#define be64toh(...) be64toh(__VA_ARGS__)
#define le64toh(...) le64toh(__VA_ARGS__)

// <stdio.h>
#define BUFSIZ 8192
#define EOF (-1)
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#define SEEK_DATA 3
#define SEEK_HOLE 4
#define P_tmpdir "/tmp"
#define L_tmpnam 20
#define TMP_MAX 238328
#define FILENAME_MAX 4096
#define L_ctermid 9
#define L_cuserid 9
#define FOPEN_MAX 16
#define stdin stdin
#define stdout stdout
#define stderr stderr
#define RENAME_NOREPLACE 1
#define RENAME_EXCHANGE 2
#define RENAME_WHITEOUT 4

// <stdlib.h> and <string.h>
#define WNOHANG 1
#define WUNTRACED 2
#define WSTOPPED 2
#define WEXITED 4
#define WCONTINUED 8
#define WNOWAIT 16777216
#define WEXITSTATUS(...) WEXITSTATUS(__VA_ARGS__)
#define WTERMSIG(...) WTERMSIG(__VA_ARGS__)
#define WSTOPSIG(...) WSTOPSIG(__VA_ARGS__)
#define WIFEXITED(...) WIFEXITED(__VA_ARGS__)
#define WIFSIGNALED(...) WIFSIGNALED(__VA_ARGS__)
#define WIFSTOPPED(...) WIFSTOPPED(__VA_ARGS__)
#define WIFCONTINUED(...) WIFCONTINUED(__VA_ARGS__)
#define RAND_MAX 2147483647
#define EXIT_FAILURE 1
#define EXIT_SUCCESS 0
#define MB_CUR_MAX MB_CUR_MAX
#define strdupa(...) strdupa(__VA_ARGS__)
#define strndupa(...) strndupa(__VA_ARGS__)

// <time.h>
#define CLOCKS_PER_SEC 1000000L
#define CLOCK_REALTIME 0
#define CLOCK_MONOTONIC 1
#define CLOCK_PROCESS_CPUTIME_ID 2
#define CLOCK_THREAD_CPUTIME_ID 3
#define CLOCK_MONOTONIC_RAW 4
#define CLOCK_REALTIME_COARSE 5
#define CLOCK_MONOTONIC_COARSE 6
#define CLOCK_BOOTTIME 7
#define CLOCK_REALTIME_ALARM 8
#define CLOCK_BOOTTIME_ALARM 9
#define CLOCK_TAI 11
#define TIMER_ABSTIME 1
#define ADJ_OFFSET 1
#define ADJ_FREQUENCY 2
#define ADJ_MAXERROR 4
#define ADJ_ESTERROR 8
#define ADJ_STATUS 16
#define ADJ_TIMECONST 32
#define ADJ_TAI 128
#define ADJ_SETOFFSET 256
#define ADJ_MICRO 4096
#define ADJ_NANO 8192
#define ADJ_TICK 16384
#define ADJ_OFFSET_SINGLESHOT 32769
#define ADJ_OFFSET_SS_READ 40961
#define MOD_OFFSET 1
#define MOD_FREQUENCY 2
#define MOD_MAXERROR 4
#define MOD_ESTERROR 8
#define MOD_STATUS 16
#define MOD_TIMECONST 32
#define MOD_CLKB 16384
#define MOD_CLKA 32769
#define MOD_TAI 128
#define MOD_MICRO 4096
#define MOD_NANO 8192
#define STA_PLL 1
#define STA_PPSFREQ 2
#define STA_PPSTIME 4
#define STA_FLL 8
#define STA_INS 16
#define STA_DEL 32
#define STA_UNSYNC 64
#define STA_FREQHOLD 128
#define STA_PPSSIGNAL 256
#define STA_PPSJITTER 512
#define STA_PPSWANDER 1024
#define STA_PPSERROR 2048
#define STA_CLOCKERR 4096
#define STA_NANO 8192
#define STA_MODE 16384
#define STA_CLK 32768
#define STA_RONLY 65280
#define TIME_UTC 1

// <sys/select.h>
#define FD_SETSIZE 1024
#define NFDBITS 64
#define FD_SET(...) FD_SET(__VA_ARGS__)
#define FD_CLR(...) FD_CLR(__VA_ARGS__)
#define FD_ISSET(...) FD_ISSET(__VA_ARGS__)
#define FD_ZERO(...) FD_ZERO(__VA_ARGS__)

// <ctype.h>
#define isascii(...) isascii(__VA_ARGS__)
#define toascii(...) toascii(__VA_ARGS__)
#define isalnum_l(...) isalnum_l(__VA_ARGS__)
#define isalpha_l(...) isalpha_l(__VA_ARGS__)
#define iscntrl_l(...) iscntrl_l(__VA_ARGS__)
#define isdigit_l(...) isdigit_l(__VA_ARGS__)
#define islower_l(...) islower_l(__VA_ARGS__)
#define isgraph_l(...) isgraph_l(__VA_ARGS__)
#define isprint_l(...) isprint_l(__VA_ARGS__)
#define ispunct_l(...) ispunct_l(__VA_ARGS__)
#define isspace_l(...) isspace_l(__VA_ARGS__)
#define isupper_l(...) isupper_l(__VA_ARGS__)
#define isxdigit_l(...) isxdigit_l(__VA_ARGS__)
#define isblank_l(...) isblank_l(__VA_ARGS__)
#define isascii_l(...) isascii_l(__VA_ARGS__)
#define toascii_l(...) toascii_l(__VA_ARGS__)

// What POSIX adds to <limits.h>.
#define NGROUPS_MAX 65536
#define MAX_CANON 255
#define MAX_INPUT 255
#define NAME_MAX 255
#define PATH_MAX 4096
#define PIPE_BUF 4096
#define XATTR_NAME_MAX 255
#define XATTR_SIZE_MAX 65536
#define XATTR_LIST_MAX 65536
#define RTSIG_MAX 32
#define PTHREAD_KEYS_MAX 1024
#define PTHREAD_DESTRUCTOR_ITERATIONS 4
#define AIO_PRIO_DELTA_MAX 20
#define PTHREAD_STACK_MIN PTHREAD_STACK_MIN
#define DELAYTIMER_MAX 2147483647
#define TTY_NAME_MAX 32
#define LOGIN_NAME_MAX 256
#define HOST_NAME_MAX 64
#define MQ_PRIO_MAX 32768
#define SEM_VALUE_MAX 2147483647
#define SSIZE_MAX 9223372036854775807L
#define BC_BASE_MAX 99
#define BC_DIM_MAX 2048
#define BC_SCALE_MAX 99
#define BC_STRING_MAX 1000
#define COLL_WEIGHTS_MAX 255
#define EXPR_NEST_MAX 32
#define LINE_MAX 2048
#define CHARCLASS_NAME_MAX 2048
#define RE_DUP_MAX 32767
#define IOV_MAX 1024
#define NL_ARGMAX 4096
#define NL_LANGMAX 2048
#define NL_MSGMAX 2147483647
#define NL_NMAX 2147483647
#define NL_SETMAX 2147483647
#define NL_TEXTMAX 2147483647
#define NZERO 20
#define WORD_BIT 32
#define LONG_BIT 64

// <features.h> and <sys/cdefs.h>. Where the system has these, they may have been read already.
#ifndef __GLIBC__
#define __GNU_LIBRARY__ 6
#define __GLIBC__ 2
#define __GLIBC_MINOR__ 36
#define __GLIBC_PREREQ(__major, __minor) ((__GLIBC__ << 16) + __GLIBC_MINOR__ >= ((__major) << 16) + (__minor))
#define __GNUC_PREREQ(__major, __minor) ((__GNUC__ << 16) + __GNUC_MINOR__ >= ((__major) << 16) + (__minor))
#define __WORDSIZE 64
#define __TIMESIZE 64
#define _DEFAULT_SOURCE 1
#define _LARGEFILE_SOURCE 1
#define _LARGEFILE64_SOURCE 1
#undef _POSIX_SOURCE
#define _POSIX_SOURCE 1
#undef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#undef _XOPEN_SOURCE
#define _XOPEN_SOURCE 700
#define __BEGIN_DECLS extern "C" {
#define __END_DECLS }
#define __CONCAT(__a, __b) __a##__b
#define __STRING(__a) #__a
#define __always_inline inline __attribute__((__always_inline__))
#define __attribute_noinline__ __attribute__((__noinline__))
#define __attribute_used__ __attribute__((__used__))
#define __glibc_likely(__condition) __builtin_expect((__condition), 1)
#define __glibc_unlikely(__condition) __builtin_expect((__condition), 0)
#endif
