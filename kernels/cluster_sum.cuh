// Sums of two floats over all the threads of a cluster, again and again, for sm_90 and later.
//
// The cluster's own barrier would wait for each thread's earlier stores to global memory. So each warp sends its sum to
// every block with an asynchronous store, and each block's mbarrier counts the bytes that have arrived. Sums take turns
// in two buffers. A warp cannot overwrite one that is still being read: it has first waited for the sum in between,
// which every warp sends only after its reads.
#pragma once

#include "mbarrier.cuh"

/// The most blocks that every GPU of the compiled architecture runs as one cluster.
#if __CUDA_ARCH__ >= 900
constexpr int kMostClusterBlocks = 8;
#else
constexpr int kMostClusterBlocks = 1;
#endif

/// For `kBlocks` blocks of `kWarps` whole warps. Every thread of the cluster must make the same calls.
template <int kBlocks, int kWarps>
class ClusterSum {
 public:
  __device__ __forceinline__ void open() const {
    if (threadIdx.x < 2) prepare_mbarrier(barrier(threadIdx.x), 1);
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    meet();
  }

  /// The sum of all the warps' sums, which each has in all its lanes. They are added in a fixed order.
  __device__ __forceinline__ float2 operator()(float2 warp_sum) {
    const int turn = count_ % 2, phase = count_ / 2 % 2, lane = threadIdx.x % 32;
    ++count_;
    float2* const parts = memory().parts[turn];
    if (threadIdx.x == 0) expect_bytes(barrier(turn), kParts * sizeof(float2));
    if (lane < kBlocks)
      send(lane, shared_address(parts + own_block() * kWarps + threadIdx.x / 32), warp_sum, barrier(turn));
    await_phase(barrier(turn), phase);
    float2 sum{};
#pragma unroll
    for (int first = 0; first < kParts; first += 32) {
      if (first + lane < kParts) sum = {sum.x + parts[first + lane].x, sum.y + parts[first + lane].y};
    }
    return {lane_sum(sum.x), lane_sum(sum.y)};
  }

  /// No block may end while it or another still sends.
  __device__ __forceinline__ void close() const { meet(); }

 private:
  static constexpr int kParts = kBlocks * kWarps;

  struct Memory {
    unsigned long long barriers[2];
    float2 parts[2][kParts];
  };

  __device__ __forceinline__ static Memory& memory() {
    __shared__ Memory memory;
    return memory;
  }

  __device__ __forceinline__ static unsigned barrier(int turn) { return shared_address(&memory().barriers[turn]); }

  __device__ __forceinline__ static unsigned own_block() {
    unsigned rank;
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    return rank;
  }

  __device__ __forceinline__ static unsigned in_block(unsigned block, unsigned address) {
    asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(block));
    return address;
  }

  __device__ __forceinline__ static void meet() {
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
  }

  __device__ __forceinline__ static void send(unsigned block, unsigned to, float2 value, unsigned barrier) {
    asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.f32 [%0], {%1, %2}, [%3];" ::"r"(
                     in_block(block, to)),
                 "f"(value.x), "f"(value.y), "r"(in_block(block, barrier))
                 : "memory");
  }

  unsigned count_ = 0;
};
