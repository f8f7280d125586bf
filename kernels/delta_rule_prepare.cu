// Makes the matrices of the chunked delta rule that do not depend on the state; delta_rule_chunks.cuh names them.
//
// A block has one chunk of one head, and each warp one row of 16x16 blocks. A warp first computes its row of A and of
// P, and inverts the block of I + A on the diagonal. With those shared, it finds its row of T^T by substitution, block
// by block, in its own registers. The rows of A are long where those of T^T are short, which evens out the work.
#include "delta_rule_plan.cuh"
#include "delta_rule_products.cuh"
#include "delta_rule_steps.cuh"

/// The accumulators of 16 rows by 16 columns.
using Block = float[2][4];

/// A block as the sum of two 16-bit operands.
struct Split {
  Fragment high, low;
};

template <class T>
__device__ __forceinline__ Split split(const Block& block) {
  const Fragment high = as_left<T>(block, 0);
  return {high, low_part<T>(block, 0, high)};
}

/// A block in shared memory, as each lane needs it to multiply by its transpose.
struct SharedBlock {
  uint4 high[32], low[32];

  __device__ __forceinline__ void store(const Split& block) {
    const auto as_right = [](const Fragment& f) { return uint4{f.r[0], f.r[2], f.r[1], f.r[3]}; };
    high[threadIdx.x % 32] = as_right(block.high);
    low[threadIdx.x % 32] = as_right(block.low);
  }

  /// Adds `left` times the transpose of this block to `sum`. The product of the two low parts is too small to count.
  template <class T>
  __device__ __forceinline__ void multiply_add_to(Block& sum, const Split& left) const {
    const auto right_high = bits_as<Fragment>(uint4(high[threadIdx.x % 32]));
    multiply_add<T>(sum, 0, left.high, right_high);
    multiply_add<T>(sum, 0, left.low, right_high);
    multiply_add<T>(sum, 0, left.high, bits_as<Fragment>(uint4(low[threadIdx.x % 32])));
  }
};

/// The blocks on and below the diagonal.
struct SharedTriangle {
  SharedBlock blocks[kTriangleBlocks];

  __device__ SharedBlock& at(int row, int column) { return blocks[row * (row + 1) / 2 + column]; }
};

/// A warp's own shared memory.
union alignas(128) Scratch {
  /// The padding keeps clear of bank conflicts.
  float diagonal[16][20];
  char rows[Tile<16>::kPanelBytes];
};

struct Shared {
  union {
    struct {
      ChunkRows<kSize> keys, queries;
    } inputs;
    struct {
      /// On its diagonal, `a` has the inverses of the blocks of I + A.
      SharedTriangle a, p;
      Scratch scratch[kChunkBlocks];
    } products;
  };
  /// c in base 2, and exp(c_last - c).
  float sums[kChunk], to_end[kChunk];
  float betas[kChunk];
};

/// The last sequence that starts at or before `token`. The lanes of the warp search together, with 32 branches at each
/// step.
__device__ __forceinline__ int sequence_of(const Sequences& sequences, int token) {
  int sequence = 0;
  for (int range = sequences.count; range > 1;) {
    range = ceil_div(range, 32);
    const int probe = sequence + threadIdx.x % 32 * range;
    const bool is_past = probe >= sequences.count || sequences.start(probe) > token;
    const unsigned past_lanes = __ballot_sync(~0U, is_past) & ~1U;
    sequence += (past_lanes == 0 ? 31 : __ffs(past_lanes) - 2) * range;
  }
  return sequence;
}

/// One warp sums the gates of `count` tokens. `first` is the place of the first one's.
template <class T>
__device__ __forceinline__ void sum_gates(const Prefill<T>& call, long long first, int count, Shared& shared,
                                          Prepared& result) {
  const int lane = threadIdx.x % 32;
  const auto own_pair = [&](const auto* numbers) {
    const auto at = [&](int token) {
      return static_cast<float>(numbers[first + min(token, count - 1) * call.value_heads]);
    };
    return Pack<float, 2>{at(2 * lane), at(2 * lane + 1)};
  };
  const Pack<float, 2> gates = call.g.visit(own_pair), betas = call.beta.visit(own_pair);
  float logs[2];
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const bool is_there = 2 * lane + i < count;
    logs[i] = call.gate_is_exp ? log2f(gates.at[i]) : gates.at[i] * 1.4426950408889634f;
    // Past -150 the decay is 0 anyway, and a larger sum would only lose the small terms after it.
    if (logs[i] < -150) logs[i] = -150;
    if (!is_there) logs[i] = 0;
    shared.betas[2 * lane + i] = is_there ? betas.at[i] : 0;
  }
  float sum = logs[0] + logs[1];
  for (int step = 1; step < 32; step *= 2) {
    const float below = __shfl_up_sync(~0U, sum, step);
    if (lane >= step) sum += below;
  }
  const float last = __shfl_sync(~0U, sum, 31);
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const float own = i == 0 ? sum - logs[1] : sum;
    shared.sums[2 * lane + i] = own;
    shared.to_end[2 * lane + i] = fast_exp2(last - own);
    result.decays[2 * lane + i] = fast_exp2(own);
  }
}

/// Replaces `block` with the inverse of I plus what lies below its diagonal. A lane finds one column, in float.
__device__ __forceinline__ void invert(float (&block)[16][20]) {
  const int own = threadIdx.x % 16;
  float column[16];
  __syncwarp();
#pragma unroll
  for (int row = 0; row < 16; ++row) {
    column[row] = row == own ? 1 : 0;
#pragma unroll
    for (int j = 0; j < row; ++j) column[row] -= block[row][j] * column[j];
  }
  __syncwarp();
  if (threadIdx.x % 32 < 16) {
#pragma unroll
    for (int row = 0; row < 16; ++row) block[row][own] = column[row];
  }
  __syncwarp();
}

/// Adds the row `own` of the blocks of K K^T and of Q K^T, at least as far as the diagonal.
template <class T>
__device__ __forceinline__ void multiply_by_keys(float (&overlaps)[kChunk / 8][4], float (&reads)[kChunk / 8][4],
                                                 Tile<kChunk> keys, Tile<kChunk> queries, int own) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  publish_copies();
  begin_products(overlaps, reads);
#pragma unroll
  for (int step = 0; step < kSize / 16; ++step) {
    product_by_rows<T, kChunk, /*kAdds=*/true>(overlaps, Operand(keys, 0, step), Operand(keys, 0, step));
    product_by_rows<T, kChunk, /*kAdds=*/true>(reads, Operand(queries, 0, step), Operand(keys, 0, step));
  }
  commit_products();
  await_products(overlaps, reads);
#else
#pragma unroll
  for (int step = 0; step < kSize / 16; ++step) {
    const Fragment own_keys = keys.left(16 * own, step), own_queries = queries.left(16 * own, step);
#pragma unroll
    for (int block = 0; block < kChunkBlocks; ++block) {
      if (block > own) break;
      const Fragment earlier = keys.right_by_rows(16 * block, step);
      multiply_add<T>(overlaps, block, own_keys, earlier);
      multiply_add<T>(reads, block, own_queries, earlier);
    }
  }
#endif
}

/// Computes the row `own` of the blocks of A and P from the inputs, and then stores it in their place.
template <class T>
__device__ __forceinline__ void share_products(Shared& shared, int own, float scale) {
  float overlaps[kChunk / 8][4] = {}, reads[kChunk / 8][4] = {};
  multiply_by_keys<T>(overlaps, reads, shared.inputs.keys.tile(), shared.inputs.queries.tile(), own);
  __syncthreads();

  float (&diagonal)[16][20] = shared.products.scratch[own].diagonal;
  const int rows[2] = {16 * own + row_of(0), 16 * own + row_of(2)};
  const float sums[2] = {shared.sums[rows[0]], shared.sums[rows[1]]},
              betas[2] = {shared.betas[rows[0]], shared.betas[rows[1]]};
#pragma unroll
  for (int block = 0; block < kChunkBlocks; ++block) {
    if (block > own) break;
    Block a, p;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const int half = i % 4 / 2, column = 16 * block + column_of(i);
      const float decay = fast_exp2(sums[half] - shared.sums[column]);
      a[i / 4][i % 4] = overlaps[2 * block + i / 4][i % 4] * decay * betas[half];
      p[i / 4][i % 4] = column <= rows[half] ? reads[2 * block + i / 4][i % 4] * decay * scale : 0;
    }
    shared.products.p.at(own, block).store(split<T>(p));
    if (block < own) {
      shared.products.a.at(own, block).store(split<T>(a));
    } else {
#pragma unroll
      for (int i = 0; i < 8; ++i) diagonal[row_of(i)][column_of(i)] = a[i / 4][i % 4];
    }
  }
  invert(diagonal);
  Block inverse;
#pragma unroll
  for (int i = 0; i < 8; ++i) inverse[i / 4][i % 4] = diagonal[row_of(i)][column_of(i)];
  shared.products.a.at(own, own).store(split<T>(inverse));
  __syncthreads();
}

/// Writes the row `own` of blocks, of which `blocks` starts on the diagonal. They go through shared memory, so that
/// each lane writes 16 bytes.
__device__ __forceinline__ void write_row(Triangle& to, int own, const Fragment (&blocks)[kChunkBlocks],
                                          Scratch& scratch) {
  const int lane = threadIdx.x % 32;
  const Tile<16> rows{shared_address(scratch.rows)};
  __syncwarp();
#pragma unroll
  for (int d = 0; d < kChunkBlocks; ++d) {
    if (own + d < kChunkBlocks) store_matrices<false>(rows.chunk(lane % 16, 2 * (own + d) + lane / 16), blocks[d]);
  }
  __syncwarp();
  if (lane % 8 < 2 * own) return;
#pragma unroll
  for (int more = 0; more < 16; more += 4)
    to.pieces[Triangle::place(own, lane / 8 + more, lane % 8)] = load_shared(rows.chunk(lane / 8 + more, lane % 8));
}

/// Computes the row `own` of the blocks of T^T, from T^T (I + A)^T = diag(beta), and from it those of the results.
template <class T>
__device__ __forceinline__ void solve_row(Shared& shared, int own, Prepared& result) {
  auto& [a, p, scratch] = shared.products;
  // Each array is indexed by the distance from the diagonal.
  Split t[kChunkBlocks];
  Fragment update_high[kChunkBlocks], update_low[kChunkBlocks], output[kChunkBlocks];
#pragma unroll
  for (int d = 0; d < kChunkBlocks; ++d) {
    const int column = own + d;
    if (column >= kChunkBlocks) break;
    Block block = {};
    if (d == 0) {
#pragma unroll
      for (int i = 0; i < 8; ++i)
        block[i / 4][i % 4] = scratch[own].diagonal[column_of(i)][row_of(i)] * shared.betas[16 * own + row_of(i)];
    } else {
      Block known = {};
#pragma unroll
      for (int m = 0; m < d; ++m) a.at(column, own + m).multiply_add_to<T>(known, t[m]);
#pragma unroll
      for (int i = 0; i < 8; ++i) known[i / 4][i % 4] = -known[i / 4][i % 4];
      a.at(column, column).multiply_add_to<T>(block, split<T>(known));
    }
    t[d] = split<T>(block);

#pragma unroll
    for (int i = 0; i < 8; ++i) block[i / 4][i % 4] *= shared.to_end[16 * column + column_of(i)];
    const Split update = split<T>(block);
    update_high[d] = update.high;
    update_low[d] = update.low;

    Block read = {};
#pragma unroll
    for (int m = 0; m <= d; ++m) p.at(column, own + m).multiply_add_to<T>(read, t[m]);
    output[d] = as_left<T>(read, 0);
  }
  write_row(result.update_high, own, update_high, scratch[own]);
  write_row(result.update_low, own, update_low, scratch[own]);
  write_row(result.output, own, output, scratch[own]);
}

/// Chunk number `index` of a sequence, for one head.
struct Chunk {
  int sequence, head, index;
};

template <class T>
__device__ __forceinline__ void prepare_chunk(const Prefill<T>& call, const ScanPlan& plan, Chunk chunk,
                                              Shared& shared) {
  const auto [sequence, head, index] = chunk;
  const long long first = call.sequences.start(sequence) + index * kChunk;
  const int count = uniform(min(static_cast<int>(call.sequences.start(sequence + 1) - first), kChunk));
  if (count <= 0) return;

  const long long first_key = (first * call.key_heads + call.key_head(head)) * kSize;
  copy_rows(shared.inputs.keys, call.k + first_key, call.key_heads * kSize, count);
  copy_rows(shared.inputs.queries, call.q + first_key, call.key_heads * kSize, count);
  commit_copies();
  Prepared& result =
      plan.prepared[(static_cast<long long>(first_chunk(call.sequences, sequence)) + index) * call.value_heads + head];
  if (threadIdx.x < 32) sum_gates(call, first * call.value_heads + head, count, shared, result);
  await_copies<0>();
  __syncthreads();

  const int own = uniform(threadIdx.x / 32);
  share_products<T>(shared, own, call.scale);
  solve_row<T>(shared, own, result);
}

/// Does all that comes before the scan, since each further launch would delay a batch of short sequences.
///
/// - The first block plans the scan.
/// - The next are flat over (sequence, head), with as many for each as the recurrent form needs if the batch
///   `may_be_mixed`. They compute a short sequence, and of a long one the first of them prepares the first chunk.
/// - The rest are flat over (64 tokens of the batch, head). At most one chunk that is not the first of its sequence
///   starts among those tokens, and they prepare it.
template <class T>
__global__ void __launch_bounds__(kGroupThreads, kResident)
    prepare_chunks(const __grid_constant__ Prefill<T> call, const __grid_constant__ ScanPlan plan, bool may_be_mixed) {
  static_assert(kStepThreads == kGroupThreads);
  __shared__ union {
    Window window;
    Shared chunk;
  } shared;
  if (blockIdx.x == 0) return fill_queues(call, plan);

  const unsigned block = blockIdx.x - 1, heads = call.value_heads;
  const unsigned sequence_blocks = call.sequences.count * heads * (may_be_mixed ? kStepBlocksPerHead : 1);
  Chunk chunk{};
  if (block < sequence_blocks) {
    const StepBlock own(may_be_mixed ? block : block * kStepBlocksPerHead, heads);
    // The scan overwrites what a wrong table spoils.
    if (may_be_mixed && uniform(!call.is_chunked(own.sequence)))
      return step_through_sequence(call, own, shared.window, Verdict::sound(call.sequences));
    if (own.part != 0) return;
    chunk = {own.sequence, own.head, 0};
  } else {
    const int token = ((block - sequence_blocks) / heads + 1) * kChunk;
    chunk.sequence = sequence_of(call.sequences, token);
    chunk.head = (block - sequence_blocks) % heads;
    chunk.index = uniform(ceil_div(token - call.sequences.start(chunk.sequence), kChunk));
    if (chunk.index <= 0) return;
  }
  prepare_chunk(call, plan, chunk, shared.chunk);
}
