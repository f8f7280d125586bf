// Carries the state of a sequence that was cut into segments through their summaries, in float: S = S M + B for each in
// turn. delta_rule_plan.cuh says why.
//
// The values of a state are independent, so a block takes 8 of them. For the product, each warp sums over 16 rows of M,
// and each lane has 4 of its columns. Each warp then adds up the parts of one value.
#include "delta_rule_plan.cuh"

constexpr int kChainWarps = 8, kChainThreads = 32 * kChainWarps, kChainBlocksPerHead = kSize / kChainWarps;
constexpr int kWarpKeys = kSize / kChainWarps;

using Four = Pack<float, 4>;

template <class T>
__device__ __forceinline__ void chain_sequence(const Prefill<T>& call, const ScanPlan& plan, int sequence) {
  __shared__ Four state[kChainWarps][32], parts[kChainWarps][kChainWarps][32];
  const int head = blockIdx.x / kChainBlocksPerHead;
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int value = blockIdx.x % kChainBlocksPerHead * kChainWarps + warp;
  const Segments segments(plan, call.sequences, sequence);
  const auto own_columns = [&](int segment, int row) {
    const long long place = plan.summary_place(segments.first_token(segment));
    return plan.summaries[place * call.value_heads + head].rows[row] + 4 * lane;
  };

  Four transition[kWarpKeys];
#pragma unroll
  for (int key = 0; key < kWarpKeys; ++key)
    transition[key] = load_pack<4>(own_columns(0, kSize + kWarpKeys * warp + key));
  Four own = {};
  if (call.initial_state.data != nullptr) {
    call.initial_state.visit([&](const auto* states) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int key = 4 * lane + i, place = call.is_value_major ? value * kSize + key : key * kSize + value;
        own.at[i] = static_cast<float>(states[call.state_start(sequence, head) + place]);
      }
    });
  }

  for (int segment = 0; segment < segments.count - 1; ++segment) {
    state[warp][lane] = own;
    own = load_pack<4>(own_columns(segment, value));
    __syncthreads();

    // Each row of M is replaced with the next segment's as soon as it has been used.
    const float* next = own_columns(min(segment + 1, segments.count - 2), kSize + kWarpKeys * warp);
    Four sums[kChainWarps] = {};
#pragma unroll
    for (int key = 0; key < kWarpKeys; ++key) {
#pragma unroll
      for (int row = 0; row < kChainWarps; ++row) {
        const float factor = state[row][kWarpKeys / 4 * warp + key / 4].at[key % 4];
#pragma unroll
        for (int i = 0; i < 4; ++i) sums[row].at[i] += factor * transition[key].at[i];
      }
      transition[key] = load_pack<4>(next + key * kSize);
    }
#pragma unroll
    for (int row = 0; row < kChainWarps; ++row) parts[row][warp][lane] = sums[row];
    __syncthreads();

#pragma unroll
    for (int part = 0; part < kChainWarps; ++part) {
#pragma unroll
      for (int i = 0; i < 4; ++i) own.at[i] += parts[warp][part][lane].at[i];
    }
    store_pack(own_columns(segment, value), own);
  }
}

/// The grid is flat over (head, 8 values) in x, and shares out the sequences that are cut in y. Before Hopper, a second
/// block on each multiprocessor would make it spill registers.
template <class T>
__global__ void __launch_bounds__(kChainThreads, __CUDA_ARCH__ >= 900 ? 2 : 1)
    chain_summaries(const __grid_constant__ Prefill<T> call, const __grid_constant__ ScanPlan plan) {
  await_previous_kernel();
  for (int index = blockIdx.y; index < plan.queues->cut_sequences; index += gridDim.y)
    chain_sequence(call, plan, plan.cut_sequences[index]);
}
