// Barriers in shared memory, for sm_80 and later. Each is a word of 64 bits, and is named by its `shared_address`.
//
// A phase of a barrier ends when it has counted its arrivals, and all the bytes that it was told to expect.
#pragma once

#include "common.cuh"

__device__ __forceinline__ void prepare_mbarrier(unsigned barrier, int arrivals) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

__device__ __forceinline__ void arrive_at_mbarrier(unsigned barrier) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(barrier) : "memory");
}

/// Arrives, and makes the phase also wait for `bytes` of asynchronous writes. It needs sm_90.
__device__ __forceinline__ void expect_bytes(unsigned barrier, unsigned bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

/// Waits for the end of a phase. Phases are counted from 0, and `parity` is the lowest bit of that count.
__device__ __forceinline__ void await_phase(unsigned barrier, unsigned parity) {
  // Hopper's form of the test lets the warp sleep.
#if __CUDA_ARCH__ >= 900
#define TEST "mbarrier.try_wait"
#else
#define TEST "mbarrier.test_wait"
#endif
  asm volatile("{ .reg .pred passed; again: " TEST
               ".parity.shared.b64 passed, [%0], %1; @!passed bra again; }" ::"r"(barrier),
               "r"(parity)
               : "memory");
#undef TEST
}
