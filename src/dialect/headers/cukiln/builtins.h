// What nvcc has built in and NVRTC lacks: g++'s keywords and functions, and the runtime's functions for device code.
#pragma once

#define __asm asm
#define __asm__ asm
// libcu++ defines this too, and it must be in the same words.
#define __alignof(x) alignof(x)
#define __const const
#define __decltype decltype
#define __extension__
#define __signed signed
#define __signed__ signed
#define __volatile volatile

#ifdef __cukiln_uses___underlying_type
#include <cukiln/underlying_type.h>
#define __underlying_type(...) ::__cukiln::_Underlying<__VA_ARGS__>
#endif

#if defined(__cukiln_tuple_has_bases) && (defined(__cukiln_uses_is_base_of) || defined(__cukiln_uses___is_base_of)) && \
    (defined(__cukiln_uses_tuple) || defined(__cukiln_uses_make_tuple))
#include <cukiln/base_of.h>
#define __is_base_of(...) (::__cukiln::_IsBaseOf<__VA_ARGS__>::__value)
#endif

#ifdef __cukiln_uses___builtin_
#include "builtin_functions.h"
#endif

// They are templates, so that a source for NVRTC may have its own.
#if defined(__cukiln_uses_include) || defined(__cukiln_uses_cudaGridDependency) || \
    defined(__cukiln_uses_cudaTriggerProgrammatic)
template <class = void>
__device__ inline void cudaGridDependencySynchronize() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
}
template <class = void>
__device__ inline void cudaTriggerProgrammaticLaunchCompletion() {
  asm volatile("griddepcontrol.launch_dependents;");
}
#endif

#ifdef __cukiln_uses___assert_fail
template <class = void>
__device__ inline void __assert_fail(const char* __message, const char* __file, unsigned __line,
                                     const char* __function) {
  __assertfail(__message, __file, __line, __function, 1);
}
#endif

// NVRTC includes this header itself only for relocatable code, but the functions for graphs need no library.
#if defined(__cukiln_uses_cudaGraph) || defined(__cukiln_uses_cudaGetCurrentGraphExec) ||    \
    defined(__cukiln_uses_cudaStreamGraph) || defined(__cukiln_uses_cudaStreamTailLaunch) || \
    defined(__cukiln_uses_cudaStreamFireAndForget)
#if __has_include(<cuda_device_runtime_api.h>) && __has_include(<crt/host_defines.h>)
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <cuda_device_runtime_api.h>
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#endif
#endif
