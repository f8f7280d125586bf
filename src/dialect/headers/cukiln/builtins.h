// What nvcc has built in and NVRTC lacks: g++'s keywords and functions, and those of the runtime's header that need no
// library. As in nvcc.h, only the user's files get the macros under their real names.
#pragma once

#define __asm__ asm
#define __asm asm

#define __volatile volatile
#define __extension__
#define __builtin_inff() INFINITY
#define __builtin_huge_valf() INFINITY
#define __builtin_inf() HUGE_VAL
#define __builtin_huge_val() HUGE_VAL
#define __builtin_nanf(tag) NAN
#define __builtin_nan(tag) ((double)NAN)
#define __builtin_fabsf fabsf
#define __builtin_memcpy memcpy
#define __builtin_memset memset
#define __builtin_trap __trap

// These are often used in constant expressions, where CUDA's intrinsics cannot be.
#ifdef __cukiln_uses___cukiln_bits
namespace __cukiln_bits {
__device__ constexpr int ones(unsigned long long x) { return x == 0 ? 0 : 1 + ones(x & (x - 1)); }
__device__ constexpr int length(unsigned long long x) { return x == 0 ? 0 : 1 + length(x >> 1); }
__device__ constexpr int popcount(unsigned long long x) {
  return __builtin_is_constant_evaluated() ? ones(x) : __popcll(x);
}
__device__ constexpr int clz(unsigned long long x) {
  return __builtin_is_constant_evaluated() ? 64 - length(x) : __clzll(x);
}
__device__ constexpr int ffs(unsigned long long x) {
  return __builtin_is_constant_evaluated() ? length(x & -x) : __ffsll(x);
}
}  // namespace __cukiln_bits
#endif
#define __builtin_popcount(x) ::__cukiln_bits::popcount(unsigned(x))
#define __builtin_popcountll(x) ::__cukiln_bits::popcount(x)
#define __builtin_clz(x) (::__cukiln_bits::clz(unsigned(x)) - 32)
#define __builtin_clzll(x) ::__cukiln_bits::clz(x)
#define __builtin_ctz(x) (::__cukiln_bits::ffs(unsigned(x)) - 1)
#define __builtin_ctzll(x) (::__cukiln_bits::ffs(x) - 1)
#define __builtin_ffs(x) ::__cukiln_bits::ffs(unsigned(x))

#if defined(__cukiln_uses_cudaGridDependency) || defined(__cukiln_uses_cudaTriggerProgrammatic)
template <class = void>
__device__ inline void cudaGridDependencySynchronize() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
}
template <class = void>
__device__ inline void cudaTriggerProgrammaticLaunchCompletion() {
  asm volatile("griddepcontrol.launch_dependents;");
}
#endif
