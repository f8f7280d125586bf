// What all parts of the C++ library share.
#pragma once

// nvcc lets device code call only the library's `constexpr` functions. The others are host functions here too, which
// NVRTC allows between these two macros. They take part in overloading, and a kernel that reaches one is refused.
#define __CUKILN_BEGIN_STD \
  _Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 20216,20217,20218,20219,20220") namespace std {
#define __CUKILN_END_STD \
  }                      \
  _Pragma("nv_diagnostic pop")

// Each makes a function `constexpr` from the standard in its name on, and a host function before.
#define __CUKILN_CONSTEXPR __host__ __device__ constexpr
#if __cplusplus >= 201402L
#define __CUKILN_CONSTEXPR14 __CUKILN_CONSTEXPR
#else
#define __CUKILN_CONSTEXPR14 __host__ inline
#endif
#if __cplusplus >= 201703L
#define __CUKILN_CONSTEXPR17 __CUKILN_CONSTEXPR
#define __CUKILN_CONSTANT inline constexpr
#else
#define __CUKILN_CONSTEXPR17 __host__ inline
#define __CUKILN_CONSTANT constexpr
#endif
#if __cplusplus >= 202002L
#define __CUKILN_CONSTEXPR20 __CUKILN_CONSTEXPR
#else
#define __CUKILN_CONSTEXPR20 __host__ inline
#endif

// For a function whose arguments only host code can have, so that `using std::endl;` parses.
#define __CUKILN_HOST_FUNCTION(_Name) __host__ void _Name(::std::__host_only&);

namespace std {
using ::ptrdiff_t;
using ::size_t;
typedef decltype(nullptr) nullptr_t;
struct __host_only;
}  // namespace std
