// A run of consecutive elements that a block moves between global and shared memory, in aligned packs of 16 bytes
// wherever the run starts and ends.
//
// Each element of the copy has the same place within its pack as it has in global memory. The few elements before the
// first whole pack and after the last move singly, so nothing outside the run is touched. From sm_90 on, one bulk copy
// moves all the packs. The block has one dimension and at least 16 threads, and all of them must make each call.
#pragma once

#include "mbarrier.cuh"

#if __CUDA_ARCH__ >= 900
constexpr bool kHasBulkCopies = true;
#else
constexpr bool kHasBulkCopies = false;
#endif

template <class Element>
class StagedRun {
 public:
  /// `room` is shared memory at a multiple of 16 bytes, with a pack to spare.
  __device__ __forceinline__ StagedRun(const Element* first, int length, char* room)
      : first_(const_cast<Element*>(first)),
        copy_(reinterpret_cast<Element*>(room + reinterpret_cast<size_t>(first) % 16)),
        head_(min(static_cast<int>(-reinterpret_cast<size_t>(first) % 16 / sizeof(Element)), length)),
        packed_((length - head_) & -kPack),
        singles_(length - packed_) {}

  __device__ __forceinline__ Element* copy() const { return copy_; }

  __device__ __forceinline__ int length() const { return packed_ + singles_; }

  /// A block can load only one run. Its copy is complete after `finish_load`.
  __device__ __forceinline__ void start_load() const {
    if constexpr (kHasBulkCopies) {
      if (threadIdx.x == 0) {
        prepare_mbarrier(barrier(), 1);
        publish_copies();
        expect_bytes(barrier(), packed_bytes());
        if (packed_ > 0) {
          asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                           shared_address(copy_ + head_)),
                       "l"(first_ + head_), "r"(packed_bytes()), "r"(barrier())
                       : "memory");
        }
      }
    } else {
      move_packs(copy_, first_);
    }
  }

  __device__ __forceinline__ void finish_load() const {
    move_singles(copy_, first_);
    __syncthreads();
    if constexpr (kHasBulkCopies) await_phase(barrier(), 0);
  }

  /// Waits for the block to write the copy, and then stores it.
  __device__ __forceinline__ void store() const {
    if constexpr (kHasBulkCopies) publish_copies();
    __syncthreads();
    move_singles(first_, copy_);
    if constexpr (kHasBulkCopies) {
      if (threadIdx.x != 0 || packed_ == 0) return;
      // The block must keep its shared memory until the copy has read it.
      asm volatile(
          "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;"
          "cp.async.bulk.wait_group.read 0;" ::"l"(first_ + head_),
          "r"(shared_address(copy_ + head_)), "r"(packed_bytes())
          : "memory");
    } else {
      move_packs(first_, copy_);
    }
  }

 private:
  static constexpr int kPack = 16 / sizeof(Element);

  __device__ __forceinline__ static unsigned barrier() {
    __shared__ unsigned long long word;
    return shared_address(&word);
  }

  __device__ __forceinline__ unsigned packed_bytes() const { return packed_ * sizeof(Element); }

  __device__ __forceinline__ void move_packs(Element* __restrict__ to, const Element* __restrict__ from) const {
#pragma unroll 8
    for (int i = threadIdx.x * kPack; i < packed_; i += blockDim.x * kPack)
      store_pack(to + head_ + i, load_pack<kPack>(from + head_ + i));
  }

  __device__ __forceinline__ void move_singles(Element* to, const Element* from) const {
    const int thread = threadIdx.x, single = thread < head_ ? thread : thread + packed_;
    if (thread < singles_) to[single] = from[single];
  }

  Element *first_, *copy_;
  /// The elements before the first whole pack, those in whole packs, and all those that are in none.
  int head_, packed_, singles_;
};
