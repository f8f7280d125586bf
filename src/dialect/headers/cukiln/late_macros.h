// g++'s built-in constants. Only NVRTC sees these macros, and cukiln's preprocessor does not, so that a string which
// `#` makes of `NULL` or `INFINITY` is nvcc's. They are macros because libcu++ uses some without the source naming
// them.

// It is as wide as a pointer, which `printf` and `sizeof` show.
#define __null 0L
#define __builtin_offsetof(_Tp, __member) ((size_t)__INTADDR__(&((_Tp*)0)->__member))
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1204
#define __builtin_inff() (__builtin_bit_cast(float, 0x7f800000))
#define __builtin_nanf(__payload) (__builtin_bit_cast(float, 0x7fc00000))
#define __builtin_nansf(__payload) (__builtin_bit_cast(float, 0x7fa00000))
#define __builtin_nan(__payload) (__builtin_bit_cast(double, 0x7ff8000000000000))
#define __builtin_nans(__payload) (__builtin_bit_cast(double, 0x7ff4000000000000))
#else
#define __builtin_inff() (__int_as_float(0x7f800000))
#define __builtin_nanf(__payload) (__int_as_float(0x7fc00000))
#define __builtin_nansf(__payload) (__int_as_float(0x7fa00000))
#define __builtin_nan(__payload) (__longlong_as_double(0x7ff8000000000000))
#define __builtin_nans(__payload) (__longlong_as_double(0x7ff4000000000000))
#endif
#define __builtin_inf() ((double)__builtin_inff())
#define __builtin_huge_valf() __builtin_inff()
#define __builtin_huge_val() __builtin_inf()
