// The names of rounding modes and exceptions. Only the host has a floating-point environment.
#pragma once

#define FE_DFL_ENV FE_DFL_ENV
#define FE_DFL_MODE FE_DFL_MODE
#define FE_NOMASK_ENV FE_NOMASK_ENV
#define FE_TONEAREST 0
#ifdef __aarch64__
#define FE_ALL_EXCEPT 31
#define FE_DIVBYZERO 2
#define FE_DOWNWARD 8388608
#define FE_INEXACT 16
#define FE_INVALID 1
#define FE_OVERFLOW 4
#define FE_TOWARDZERO 12582912
#define FE_UNDERFLOW 8
#define FE_UPWARD 4194304
#else
#define FE_ALL_EXCEPT 61
#define FE_DIVBYZERO 4
#define FE_DOWNWARD 1024
#define FE_INEXACT 32
#define FE_INVALID 1
#define FE_OVERFLOW 8
#define FE_TOWARDZERO 3072
#define FE_UNDERFLOW 16
#define FE_UPWARD 2048
#endif
