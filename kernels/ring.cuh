// A ring of slots in shared memory, which some threads of a block fill with asynchronous copies and others read. Each
// slot has two barriers: one says that it is full, and the other that its readers have released it.
#pragma once

#include "mbarrier.cuh"

template <int kSlots>
struct RingBarriers {
  unsigned long long full[kSlots], released[kSlots];

  /// For one thread, before the block synchronises. The counts are of the calls that fill a slot, and that release it.
  __device__ __forceinline__ void prepare(int fillers, int readers) {
#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot) {
      prepare_mbarrier(shared_address(full + slot), fillers);
      prepare_mbarrier(shared_address(released + slot), readers);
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
  __device__ __forceinline__ void await_room() const { await_phase(released(), is_odd_lap_ ^ 1); }

  /// Does this thread's part in filling the slot, once all its copies so far have landed.
  __device__ __forceinline__ void fill_with_copies() const {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(full()) : "memory");
  }

  /// The same for its ordinary stores.
  __device__ __forceinline__ void fill_with_stores() const { arrive_at_mbarrier(full()); }

  __device__ __forceinline__ void await_full() const { await_phase(full(), is_odd_lap_); }

  __device__ __forceinline__ void release() const { arrive_at_mbarrier(released()); }

  /// For a whole warp that counts as one reader.
  __device__ __forceinline__ void release_as_warp() const {
    __syncwarp();
    if (threadIdx.x % 32 == 0) release();
  }

 private:
  __device__ __forceinline__ unsigned full() const { return barriers_ + 8 * slot_; }
  __device__ __forceinline__ unsigned released() const { return full() + 8 * kSlots; }

  unsigned barriers_;
  int slot_;
  unsigned is_odd_lap_ = 0;
};
