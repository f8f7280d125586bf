// Read first when NVRTC's preprocessor imitates g++. It would then claim builtins that the compile lacks, so NVIDIA's
// headers are told only of those without which libcu++ loses its constant expressions.
#pragma once

#undef __is_identifier
#undef __has_builtin
#define __has_builtin(__name) __cukiln_nvrtc_has##__name

#define __cukiln_nvrtc_has__builtin_is_constant_evaluated 1
#if __CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10 >= 12040
#define __cukiln_nvrtc_has__builtin_addressof 1
#define __cukiln_nvrtc_has__builtin_bit_cast 1
#endif
