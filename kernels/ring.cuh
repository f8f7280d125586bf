// A ring of slots in shared memory, which some threads of a block fill with asynchronous copies and others read. Each
// slot has two barriers: one says that it is full, and the other that its readers have released it.
#pragma once

#include "mma.cuh"

template <int kSlots>
struct RingBarriers {
  unsigned long long full[kSlots], released[kSlots];

  /// For one thread, before the block synchronises. The counts are of the calls that fill a slot, and that release it.
  __device__ __forceinline__ void prepare(int fillers, int readers) {
#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot) {
      asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(full + slot)), "r"(fillers));
      asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(released + slot)), "r"(readers));
    }
  }
};

/// One thread's place in a ring.
template <int kSlots>
class RingCursor {
 public:
  __device__ __forceinline__ explicit RingCursor(RingBarriers<kSlots>& barriers, int slot = 0)
      : barriers_(shared_address(&barriers)), slot_(slot) {}

  __device__ __forceinline__ int slot() const { return slot_; }

  __device__ __forceinline__ void advance(int count = 1) {
    slot_ += count;
    if (slot_ < kSlots) return;
    slot_ -= kSlots;
    is_odd_lap_ ^= 1;
  }

  /// Waits for the readers of the lap before. In the first lap it returns at once.
  __device__ __forceinline__ void await_room() const { await(released(), is_odd_lap_ ^ 1); }

  /// Does this thread's part in filling the slot, once all its copies so far have landed.
  __device__ __forceinline__ void fill_with_copies() const {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(full()) : "memory");
  }

  /// The same for its ordinary stores.
  __device__ __forceinline__ void fill_with_stores() const { arrive(full()); }

  __device__ __forceinline__ void await_full() const { await(full(), is_odd_lap_); }

  __device__ __forceinline__ void release() const { arrive(released()); }

  /// For a whole warp that counts as one reader.
  __device__ __forceinline__ void release_as_warp() const {
    __syncwarp();
    if (threadIdx.x % 32 == 0) release();
  }

 private:
  __device__ __forceinline__ unsigned full() const { return barriers_ + 8 * slot_; }
  __device__ __forceinline__ unsigned released() const { return full() + 8 * kSlots; }

  __device__ __forceinline__ static void arrive(unsigned barrier) {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(barrier) : "memory");
  }

  __device__ __forceinline__ static void await(unsigned barrier, unsigned parity) {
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

  unsigned barriers_;
  int slot_;
  unsigned is_odd_lap_ = 0;
};
