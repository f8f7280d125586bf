// The types of the C library that nvcc gives unasked, as they are on 64-bit Linux. `uint32_t` is not among them.
#pragma once

#ifndef __cukiln_has_own_integers
typedef long int64_t;
#endif
typedef signed char int8_t, __int8_t;
typedef short int16_t, __int16_t;
typedef int int32_t, __int32_t;
typedef long __int64_t, __intptr_t, __intmax_t, quad_t, __quad_t, register_t, ssize_t, __ssize_t;
typedef unsigned char u_char, __u_char, u_int8_t, __uint8_t;
typedef unsigned short ushort, u_short, __u_short, u_int16_t, __uint16_t;
typedef unsigned uint, u_int, __u_int, u_int32_t, __uint32_t;
typedef unsigned long ulong, u_long, __u_long, u_int64_t, __uint64_t, __uintmax_t, u_quad_t, __u_quad_t;
typedef float float_t;
typedef double double_t;

typedef int clockid_t, daddr_t, key_t, pid_t;
typedef unsigned gid_t, id_t, mode_t, uid_t, useconds_t;
typedef long blkcnt_t, blkcnt64_t, loff_t, off_t, __off_t, off64_t, __off64_t, suseconds_t, time_t, __time_t;
typedef unsigned long dev_t, fsblkcnt_t, fsblkcnt64_t, fsfilcnt_t, fsfilcnt64_t, ino_t, ino64_t;
#ifdef __aarch64__
typedef int blksize_t;
typedef unsigned nlink_t;
#else
typedef long blksize_t;
typedef unsigned long nlink_t;
#endif
typedef char* caddr_t;
typedef void* timer_t;
typedef struct _IO_FILE FILE;

// The structs cost more, so each has a gate of its own.
#ifdef __cukiln_uses_max_align_t
typedef struct alignas(16) {
  char __bytes[32];
} max_align_t;
namespace std {
using ::max_align_t;
}
#endif

#if defined(__cukiln_uses_div_t) || defined(__cukiln_uses_ldiv_t) || defined(__cukiln_uses_lldiv_t)
typedef struct {
  int quot, rem;
} div_t;
typedef struct {
  long quot, rem;
} ldiv_t;
typedef struct {
  long long quot, rem;
} lldiv_t;
namespace std {
using ::div_t;
using ::ldiv_t;
using ::lldiv_t;
}  // namespace std
#endif

// The macros keep the system's headers from defining these again.
#if (defined(__cukiln_uses_timespec) || defined(__cukiln_uses__STRUCT_TIMESPEC)) && !defined(_STRUCT_TIMESPEC)
#define _STRUCT_TIMESPEC 1
struct timespec {
  long tv_sec, tv_nsec;
};
#endif
#if (defined(__cukiln_uses_timeval) || defined(__cukiln_uses___timeval)) && !defined(__timeval_defined)
#define __timeval_defined 1
struct timeval {
  long tv_sec, tv_usec;
};
#endif
#if (defined(__cukiln_uses_tm) || defined(__cukiln_uses___struct_tm)) && !defined(__struct_tm_defined)
#define __struct_tm_defined 1
struct tm {
  int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst;
  long tm_gmtoff;
  const char* tm_zone;
};
namespace std {
using ::tm;
}
#endif

namespace std {
using ::double_t;
using ::FILE;
using ::float_t;
using ::time_t;
}  // namespace std
