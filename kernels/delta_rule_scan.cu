// Walks through segments of sequences chunk by chunk. delta_rule_chunks.cuh has the formulas, and delta_rule_plan.cuh
// the tasks.
//
// It works on the transposes, so that a warp keeps 16 values of the state in its accumulators and feeds each result
// straight to the next product. A block has one group of 4 warps that copies, and one or two that compute. They hand
// each other the stages of a ring in shared memory: the copiers fill a stage with a chunk, and get it back with the
// outputs in place of the values. There is a block for each multiprocessor, which takes tasks until none is left.
#include "delta_rule_plan.cuh"
#include "delta_rule_products.cuh"
#include "mbarrier.cuh"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr int kGroups = 2, kMostStages = 3;
#else
constexpr int kGroups = 1, kMostStages = 2;
#endif
constexpr int kScanThreads = (kGroups + 1) * kGroupThreads;
/// The chunks that are on their way, beside the one that the copiers wait for.
constexpr int kInFlight = kMostStages - 2;

enum class Pass { summaries, outputs };

struct Stage {
  ChunkRows<kSize> keys, queries;
  ChunkRows<kChunk> update_high, update_low, output;
  ChunkRows<kGroupValues> values[kGroups];
  float decays[kChunk];
};

/// A place in the ring of stages, and its two barriers. The first barrier of a block is that of all its threads.
struct Ring {
  Stage* stages;
  int size, threads, index = 0;

  __device__ Stage& stage() const { return stages[index]; }
  __device__ void advance() { index = index + 1 == size ? 0 : index + 1; }

  __device__ void announce_filled() const { arrive_at_barrier(1 + index, threads); }
  __device__ void await_filled() const { wait_at_barrier(1 + index, threads); }
  __device__ void announce_free() const { arrive_at_barrier(1 + kMostStages + index, threads); }
  __device__ void await_free() const { wait_at_barrier(1 + kMostStages + index, threads); }
};

__device__ __forceinline__ int chunks_of(const Task& task) {
  return ceil_div(max(task.end_token - task.first_token, 0), kChunk);
}

// The copiers.

/// Starts to copy a triangle, with zeros below it.
__device__ __forceinline__ void copy_triangle(const ChunkRows<kChunk>& to, const Triangle& from) {
  const Piece piece;
#pragma unroll
  for (int block = 0; block < kChunkBlocks; ++block) {
    copy_async(to.tile().chunk(16 * block + piece.row, piece.index),
               from.pieces + Triangle::place(block, piece.row, piece.index), piece.index >= 2 * block);
  }
}

template <Pass kPass, class T>
__device__ __forceinline__ void copy_chunk(const Prefill<T>& call, const ScanPlan& plan, const Task& task, int head,
                                           int key_head, int chunk, const Stage& stage) {
  const long long first = task.first_token + chunk * kChunk;
  const int count = task.end_token - first, key_stride = call.key_heads * kSize;
  const long long first_key = first * key_stride + key_head * kSize;
  const Prepared& prepared = plan.prepared[static_cast<long long>(task.first_chunk + chunk) * call.value_heads + head];
  copy_rows(stage.keys, call.k + first_key, key_stride, count);
  copy_triangle(stage.update_high, prepared.update_high);
  copy_triangle(stage.update_low, prepared.update_low);
  if constexpr (kPass == Pass::outputs) {
    copy_rows(stage.queries, call.q + first_key, key_stride, count);
    copy_triangle(stage.output, prepared.output);
  }
  // The rows of M in a summary are what becomes of the identity, with no values to add.
  const T* values = call.v + (first * call.value_heads + head) * kSize + task.first_row % kSize;
#pragma unroll
  for (int group = 0; group < kGroups; ++group) {
    if (group < task.groups)
      copy_rows(stage.values[group], values + group * kGroupValues, call.value_heads * kSize,
                task.first_row < kSize ? count : 0);
  }
  const int first_decay = threadIdx.x % kGroupThreads * 4;
  if (first_decay < kChunk) copy_async(shared_address(stage.decays + first_decay), prepared.decays + first_decay);
}

/// A thread reads just the pieces that it will fill with the next values, so the copiers need no barrier between.
template <class T>
__device__ __forceinline__ void write_outputs(const Prefill<T>& call, const Task& task, int head, int chunk,
                                              const Stage& stage) {
  const Piece piece;
  const long long first = task.first_token + chunk * kChunk + piece.row;
  T* out = call.out + (first * call.value_heads + head) * kSize + task.first_row + 8 * piece.index;
#pragma unroll
  for (int group = 0; group < kGroups; ++group) {
    if (group >= task.groups) break;
    uint4 words[kChunkBlocks];
#pragma unroll
    for (int i = 0; i < kChunkBlocks; ++i)
      words[i] = load_shared(stage.values[group].tile().chunk(16 * i + piece.row, piece.index));
#pragma unroll
    for (int i = 0; i < kChunkBlocks; ++i) {
      if (first + 16 * i < task.end_token)
        __stwb(reinterpret_cast<uint4*>(out + 16LL * i * call.value_heads * kSize + group * kGroupValues), words[i]);
    }
  }
}

/// At each step the copiers take a free stage, write out its outputs, start to fill it with this step's chunk, and hand
/// over the oldest chunk that is on its way.
template <Pass kPass, class T>
__device__ __forceinline__ void copy_task(const Prefill<T>& call, const ScanPlan& plan, Task task, int head,
                                          Ring ring) {
  const int chunks = chunks_of(task), key_head = call.key_head(head);
  Ring arriving = ring;
  for (int step = 0; step < chunks + ring.size; ++step, ring.advance()) {
    ring.await_free();
    if (kPass == Pass::outputs && step >= ring.size) write_outputs(call, task, head, step - ring.size, ring.stage());
    if (step < chunks) copy_chunk<kPass>(call, plan, task, head, key_head, step, ring.stage());
    commit_copies();
    if (step >= kInFlight && step - kInFlight < chunks) {
      await_copies<kInFlight>();
      arriving.announce_filled();
      arriving.advance();
    }
  }
}

// The groups that compute.

/// A warp's 16 rows of S^T, or of a summary.
struct State {
  float sums[kSize / 8][4];
  int first_row;

  __device__ float& operator[](int i) { return sums[i / 4][i % 4]; }

  template <int kPack, int kRowStride, int kKeyStride, class Element, class Move>
  __device__ __forceinline__ void for_each_strided_pack(Element* matrix, Move move) {
    Element* first = matrix + (first_row + row_of(0)) * kRowStride + column_of(0) * kKeyStride;
#pragma unroll
    for (int i = 0; i < kSize / 2; i += kPack) {
      const int rows = row_of(i) - row_of(0), keys = column_of(i) - column_of(0);
      move(Pack<float, kPack>{}, first + rows * kRowStride + keys * kKeyStride,
           [&](int n) -> float& { return (*this)[i + n]; });
    }
  }

  template <class Element, class Move>
  __device__ __forceinline__ void for_each_pack(Element* matrix, bool is_value_major, Move move) {
    const bool is_aligned = reinterpret_cast<unsigned long long>(matrix) % (2 * sizeof(Element)) == 0;
    if (!is_value_major) return for_each_strided_pack<1, 1, kSize>(matrix, move);
    if (!is_aligned) return for_each_strided_pack<1, kSize, 1>(matrix, move);
    for_each_strided_pack<2, kSize, 1>(matrix, move);
  }
};

/// Takes `state` through one chunk. The products are started in an order that keeps the tensor cores busy while the
/// results of earlier ones are rounded.
template <Pass kPass, class T>
__device__ __forceinline__ void compute_chunk(State& state, const Stage& stage, float scale) {
  constexpr bool kHasOutputs = kPass == Pass::outputs;
  const int lane = threadIdx.x % 32, warp = threadIdx.x % kGroupThreads / 32;
  const Tile<kChunk> own_values = stage.values[threadIdx.x / kGroupThreads].tile();
  // This lane's row of the 8x8 matrices that hold the warp's values, or outputs, for 16 tokens.
  const auto values_at = [&](int block) {
    return own_values.chunk(16 * block + lane % 8 + lane / 16 * 8, 2 * warp + lane / 8 % 2);
  };

  // K S and Q S.
  Fragment rounded_state[kSize / 16];
  round_all<T>(rounded_state, state.sums);
  float errors[8][4], outputs[8][4];
  start_product_over_keys<T>(errors, rounded_state, stage.keys.tile());
  if constexpr (kHasOutputs) start_product_over_keys<T>(outputs, rounded_state, stage.queries.tile());
  Fragment values[kChunkBlocks];
#pragma unroll
  for (int block = 0; block < kChunkBlocks; ++block) values[block] = load_matrices<true>(values_at(block));

  // E, and from it U.
  finish_product<kHasOutputs ? 1 : 0>(errors);
#pragma unroll
  for (int i = 0; i < 32; ++i) {
    const float2 pair = widen_pair<T>(values[i / 8].r[i % 8 / 2]);
    errors[i / 4][i % 4] = (i % 2 == 0 ? pair.x : pair.y) - stage.decays[column_of(i)] * errors[i / 4][i % 4];
  }
  Fragment rounded_errors[kChunkBlocks];
  round_all<T>(rounded_errors, errors);
  float updates[8][4] = {};
  start_product_over_tokens<T>(updates, rounded_errors, stage.update_high.tile());
  start_product_over_tokens<T>(updates, rounded_errors, stage.update_low.tile());
  const float chunk_decay = stage.decays[kChunk - 1];
#pragma unroll
  for (int i = 0; i < kSize / 2; ++i) state[i] *= chunk_decay;

  // The rest of O.
  if constexpr (kHasOutputs) {
    finish_product<2>(outputs);
#pragma unroll
    for (int i = 0; i < 32; ++i) outputs[i / 4][i % 4] *= scale * stage.decays[column_of(i)];
    start_product_over_tokens<T>(outputs, rounded_errors, stage.output.tile());
  }

  // K^T U, with U in two parts.
  finish_product<kHasOutputs ? 1 : 0>(updates);
  Fragment high[kChunkBlocks], low[kChunkBlocks];
  round_all<T>(high, updates);
  start_product_over_tokens<T>(state.sums, high, stage.keys.tile());
#pragma unroll
  for (int block = 0; block < kChunkBlocks; ++block) low[block] = low_part<T>(updates, block, high[block]);
  start_product_over_tokens<T>(state.sums, low, stage.keys.tile());

  if constexpr (kHasOutputs) {
    finish_product<2>(outputs);
    __syncwarp();
#pragma unroll
    for (int block = 0; block < kChunkBlocks; ++block)
      store_matrices<true>(values_at(block), as_left<T>(outputs, block));
  }
  finish_product<0>(state.sums);
}

template <Pass kPass, class T>
__device__ __forceinline__ void compute_task(const Prefill<T>& call, const ScanPlan& plan, const Task& task, int head,
                                             Ring ring) {
  if (own_group() >= task.groups) return;
#pragma unroll 1
  for (int stage = 0; stage < ring.size; ++stage, ring.advance()) ring.announce_free();

  const auto summary_at = [&](long long place) { return plan.summaries[place * call.value_heads + head].rows[0]; };
  State state{{}, task.first_row + static_cast<int>(threadIdx.x) / 32 * 16};
  if constexpr (kPass == Pass::summaries) {
#pragma unroll
    for (int i = 0; i < kSize / 2; ++i) state[i] = state.first_row + row_of(i) == kSize + column_of(i) ? 1 : 0;
  } else if (task.previous_summary >= 0) {
    load_state(state, summary_at(task.previous_summary), /*is_value_major=*/true);
  } else {
    load_initial_state(state, call, task.sequence, head);
  }

  for (int left = chunks_of(task); left > 0; --left, ring.advance()) {
    ring.await_filled();
    expose_copies_to_products();
    compute_chunk<kPass, T>(state, ring.stage(), call.scale);
    ring.announce_free();
  }

  if constexpr (kPass == Pass::summaries) {
    store_state(state, summary_at(plan.summary_place(task.first_token)), /*is_value_major=*/true);
  } else if (task.writes_final_state) {
    store_final_state(state, call, task.sequence, head);
  }
}

/// One thread takes the block's next item from the queue, and hands it to all when they have finished the last.
///
/// They meet at an mbarrier. racecheck overlooks a `__syncthreads` that a warp reaches while a barrier of the ring, at
/// which it has only arrived, is not yet passed.
struct NextItem {
  unsigned long long barrier;
  int items[2];

  /// The whole block must call these, with turns that alternate from 0.
  __device__ __forceinline__ void prepare() {
    if (threadIdx.x == 0) prepare_mbarrier(shared_address(&barrier), kScanThreads);
    __syncthreads();
  }

  __device__ __forceinline__ int take(Queue& queue, int turn) {
    if (threadIdx.x == kScanThreads - 1) items[turn] = gridDim.x + atomicAdd(&queue.taken, 1);
    arrive_at_mbarrier(shared_address(&barrier));
    await_phase(shared_address(&barrier), turn);
    return uniform(items[turn]);
  }
};

/// `stage_count` is 1 where shared memory has no room for `kMostStages`.
template <Pass kPass, class T>
__device__ __forceinline__ void run_tasks(const Prefill<T>& call, const ScanPlan& plan, int stage_count) {
  extern __shared__ Stage stages[];
  __shared__ NextItem next;
  next.prepare();
  await_previous_kernel();
  Queue& queue = kPass == Pass::summaries ? plan.queues->summaries : plan.queues->scans;
  const Task* tasks = kPass == Pass::summaries ? plan.summary_tasks : plan.scan_tasks;
  const int items = queue.tasks * call.value_heads;
  if constexpr (kPass == Pass::outputs)
    mark_spoilt_results(call.out, call.final_state, call.sequences, call.value_heads, kPrefillLimits,
                        plan.queues->verdict);

  // An item is a task and a head.
  const auto for_each_item = [&](auto work) {
    for (int item = blockIdx.x, turn = 0; item < items; item = next.take(queue, turn), turn ^= 1) {
      const Task& task = tasks[item / call.value_heads];
      work(task, item % call.value_heads, Ring{stages, stage_count, (task.groups + 1) * kGroupThreads});
      // Where each block has just one item, none needs to ask for another.
      if (items <= gridDim.x) return;
    }
  };
  if (own_group() == kGroups) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    // The copiers hand some of their 168 registers to the two other groups.
    asm volatile("setmaxnreg.dec.sync.aligned.u32 56;");
#endif
    for_each_item([&](const Task& task, int head, Ring ring) { copy_task<kPass>(call, plan, task, head, ring); });
  } else {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("setmaxnreg.inc.sync.aligned.u32 224;");
#endif
    for_each_item([&](const Task& task, int head, Ring ring) { compute_task<kPass>(call, plan, task, head, ring); });
  }
}

template <class T>
__global__ void __launch_bounds__(kScanThreads, 1)
    summarise_segments(const __grid_constant__ Prefill<T> call, const __grid_constant__ ScanPlan plan,
                       int stage_count) {
  run_tasks<Pass::summaries>(call, plan, stage_count);
}

template <class T>
__global__ void __launch_bounds__(kScanThreads, 1)
    scan_segments(const __grid_constant__ Prefill<T> call, const __grid_constant__ ScanPlan plan, int stage_count) {
  run_tasks<Pass::outputs>(call, plan, stage_count);
}
