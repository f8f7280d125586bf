// torch's assertions in kernels, and its launch bounds.
#pragma once

#ifdef __CUDACC_RTC__
#define __CUKILN_ASSERT_FAIL(__message) __assertfail(__message, __FILE__, __LINE__, __func__, 1)
#else
#define __CUKILN_ASSERT_FAIL(__message) __assert_fail(__message, __FILE__, __LINE__, __func__)
#endif

// These check under NDEBUG too.
#define CUDA_KERNEL_ASSERT_MSG(__condition, __message) \
  if (C10_UNLIKELY(!(__condition))) {                  \
    __CUKILN_ASSERT_FAIL(__message);                   \
  }
#define CUDA_KERNEL_ASSERT(__condition) \
  if (C10_UNLIKELY(!(__condition))) {   \
    __CUKILN_ASSERT_FAIL(#__condition); \
  }
#define CUDA_KERNEL_ASSERT_PRINTF(__condition, __message, ...)                                \
  if (C10_UNLIKELY(!(__condition))) {                                                         \
    printf("[CUDA_KERNEL_ASSERT] " __FILE__ ":%d: " __message "\n", __LINE__, ##__VA_ARGS__); \
    __CUKILN_ASSERT_FAIL(#__condition);                                                       \
  }

#ifndef __CUDA_ARCH__
constexpr uint32_t CUDA_MAX_THREADS_PER_SM = 2048;
#else
constexpr uint32_t CUDA_MAX_THREADS_PER_SM = __CUDA_ARCH__ == 750 ? 1024
                                             : (__CUDA_ARCH__ > 800 && __CUDA_ARCH__ < 900) || __CUDA_ARCH__ >= 1200
                                                 ? 1536
                                                 : 2048;
#endif
#define C10_MAX_THREADS_PER_BLOCK(__threads) ((__threads) > 1024 ? 256 : (__threads))
#define C10_MIN_BLOCKS_PER_SM(__threads, __blocks)                                                                \
  ((__threads) * (__blocks) > CUDA_MAX_THREADS_PER_SM ? (CUDA_MAX_THREADS_PER_SM + (__threads) - 1) / (__threads) \
                                                      : (__blocks))
#define C10_LAUNCH_BOUNDS_0 __launch_bounds__(256, 4)
#define C10_LAUNCH_BOUNDS_1(__threads) __launch_bounds__(C10_MAX_THREADS_PER_BLOCK(__threads))
#define C10_LAUNCH_BOUNDS_2(__threads, __blocks) \
  __launch_bounds__(C10_MAX_THREADS_PER_BLOCK(__threads), C10_MIN_BLOCKS_PER_SM(__threads, __blocks))
