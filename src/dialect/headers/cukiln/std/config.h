// What all parts of the C++ library share.
#pragma once

// Between these two, NVRTC allows the declarations of host functions and host variables. They take part in overloading,
// and a kernel that reaches one is refused.
#define __CUKILN_BEGIN_HOST _Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 20216,20217,20218,20219,20220")
#define __CUKILN_END_HOST _Pragma("nv_diagnostic pop")

#define __CUKILN_BEGIN_STD __CUKILN_BEGIN_HOST namespace std {
#define __CUKILN_END_STD \
  }                      \
  __CUKILN_END_HOST

// Each makes a function `constexpr` from the standard in its name on.
#define __CUKILN_CONSTEXPR __host__ __device__ constexpr
#if __cplusplus >= 201402L
#define __CUKILN_CONSTEXPR14 __CUKILN_CONSTEXPR
#else
#define __CUKILN_CONSTEXPR14 __host__ __device__ inline
#endif
#if __cplusplus >= 201703L
#define __CUKILN_CONSTEXPR17 __CUKILN_CONSTEXPR
#define __CUKILN_CONSTANT inline constexpr
#else
#define __CUKILN_CONSTEXPR17 __host__ __device__ inline
#define __CUKILN_CONSTANT constexpr
#endif
#if __cplusplus >= 202002L
#define __CUKILN_CONSTEXPR20 __CUKILN_CONSTEXPR
#else
#define __CUKILN_CONSTEXPR20 __host__ __device__ inline
#endif

// nvcc lets device code call only the library's `constexpr` functions. One that C++20 made so starts with this. Before
// C++20 it calls a function that nothing defines, which is an error just where a kernel can reach it.
#if __cplusplus >= 202002L
#define __CUKILN_NEEDS_CXX20(_Name)
#else
#define __CUKILN_NEEDS_CXX20(_Name)                     \
  extern __device__ void __std_##_Name##_needs_cxx20(); \
  __std_##_Name##_needs_cxx20()
#endif

// Each keeps its text only in the standards that its name says, for use inside other macros.
#if __cplusplus >= 201703L
#define __CUKILN_SINCE17(...) __VA_ARGS__
#else
#define __CUKILN_SINCE17(...)
#endif
#if __cplusplus >= 202002L
#define __CUKILN_SINCE20(...) __VA_ARGS__
#define __CUKILN_BEFORE20(...)
#else
#define __CUKILN_SINCE20(...)
#define __CUKILN_BEFORE20(...) __VA_ARGS__
#endif

namespace std {
using ::ptrdiff_t;
using ::size_t;
typedef decltype(nullptr) nullptr_t;
struct __host_only;
}  // namespace std
