// For a block whose groups of 4 warps have different roles, such as copying and computing.
#pragma once

#include "mma.cuh"
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include "wgmma.cuh"
#endif

constexpr int kGroupThreads = 128;

/// Tells the compiler that the whole warp has this value. That spares it checks for divergence, and it overlaps
/// products only in branches that it knows a whole warp takes.
__device__ __forceinline__ int uniform(int value) { return __shfl_sync(~0U, value, 0); }

__device__ __forceinline__ int own_group() { return uniform(threadIdx.x / kGroupThreads); }

/// A barrier is passed once `threads` threads have arrived at it, whether they wait or not.
__device__ __forceinline__ void arrive_at_barrier(int barrier, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

__device__ __forceinline__ void wait_at_barrier(int barrier, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

/// Comes between the barrier that hands over a tile and the products that read it.
__device__ __forceinline__ void expose_copies_to_products() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  publish_copies();
#endif
}
