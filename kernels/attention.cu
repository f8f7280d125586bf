// softmax(scale * q k^T) v over a paged cache, in three kernels that each start while the one before still runs.
// `plan_jobs` makes a queue of jobs, `attend` works through it, and `join_parts` joins the jobs that were split.
#include "attention_copies.cuh"
#include "attention_join.cuh"
#include "attention_products.cuh"
#include "attention_softmax.cuh"

/// Stores 8 bytes with no branch. After one, the assembler would no longer know that the warp keeps together, and would
/// hold the tensor cores' operands in each thread's registers.
template <class Value>
__device__ __forceinline__ void store_if(bool is_wanted, Value* to, const Value& value) {
  const auto words = bits_as<uint2>(value);
  asm volatile("{ .reg .pred wanted; setp.ne.u32 wanted, %0, 0; @wanted st.global.v2.u32 [%1], {%2, %3}; }" ::"r"(
                   static_cast<unsigned>(is_wanted)),
               "l"(to), "r"(words.x), "r"(words.y)
               : "memory");
}

/// A thread of the groups that compute.
template <class H>
class Attender {
  using T = typename H::T;
  using P = Products<H>;

 public:
  __device__ __forceinline__ Attender(const Attention<T>& call, const Plan& plan, Exchange<H>& exchange)
      : call_(call),
        plan_(plan),
        exchange_(exchange),
        warp_row_(uniform((threadIdx.x - kGroupThreads) / 32 * 16)),
        queries_(exchange.query_ring),
        keys_(exchange.tile_ring),
        values_(exchange.tile_ring, 1) {}

  __device__ __forceinline__ void run() {
    if (kTakesTurns && group() == H::kComputingGroups - 1) pass_turn();
    for (;; queries_.advance()) {
      queries_.await_full();
      const Job& job = exchange_.jobs[queries_.slot()];
      const int rows = uniform(job.rows), tiles = uniform(job.tiles<H>());
      if (rows == 0) break;
      if (team_row() < rows) {
        attend(job, tiles, rows > H::kRows - 64);
      } else {
        sit_out(tiles);
      }
    }
  }

 private:
  /// What a lane needs of its job once the job's slot has been released.
  struct Targets {
    /// For each of its rows: its place in `out`, or that of its part.
    void* rows[2];
    bool has_row[2];
    bool is_part;
  };

  /// The groups start their products in turns, so that one's softmax runs under another's products.
  static constexpr bool kTakesTurns = kIsHopper;
  static constexpr int kFirstTurnBarrier = 2;

  __device__ __forceinline__ int group() const { return warp_row_ / 64; }
  __device__ __forceinline__ int team_row() const { return warp_row_ / P::kTeamRows * P::kTeamRows; }
  __device__ __forceinline__ int own_row(int half) const { return warp_row_ + threadIdx.x % 32 / 4 + 8 * half; }

  __device__ __forceinline__ void await_turn() const {
    wait_at_barrier(kFirstTurnBarrier + group(), 2 * kGroupThreads);
  }

  __device__ __forceinline__ void pass_turn() const {
    const int next = (group() + 1) % H::kComputingGroups;
    arrive_at_barrier(kFirstTurnBarrier + next, 2 * kGroupThreads);
  }

  /// Releases a tile of keys or values, and goes on to the next of its kind.
  __device__ __forceinline__ static void leave(RingCursor<H::kTileSlots>& cursor) {
    cursor.release_as_warp();
    cursor.advance(2);
  }

  __device__ __forceinline__ void sit_out(int tiles) {
    queries_.release();
#pragma unroll 1
    for (; tiles > 0; --tiles) {
      keys_.await_full();
      leave(keys_);
      values_.await_full();
      leave(values_);
    }
  }

  /// The values of each tile are weighed under the softmax of the next.
  __device__ __forceinline__ void attend(const Job& job, int tiles, bool are_all_groups_busy) {
    const Tile<H::kRows> queries{exchange_.queries(queries_.slot()).base + team_row() * 128};
    const bool takes_turns = kTakesTurns && are_all_groups_busy;
    typename P::Scores scores;
    typename P::Weights weights;
    typename P::Outputs out = {};
    Softmax softmax;
    // The positions that each row sees, from the current tile on.
    int seen[2] = {};

    const auto fold = [&] {
      leave(keys_);
      if (__any_sync(~0U, seen[0] < H::kPositions)) Softmax::mask(scores, seen);
      softmax.fold(scores, call_.scale);
      seen[0] -= H::kPositions;
      seen[1] -= H::kPositions;
    };
    const auto start_weighing = [&] { P::start_weighing(out, weights, exchange_.tile(values_.slot())); };

    keys_.await_full();
    expose_copies_to_products();
    P::start_scores(scores, queries, exchange_.tile(keys_.slot()));
#pragma unroll
    for (int half = 0; half < 2; ++half)
      seen[half] = min(job.end, max(H::horizon(call_, job.atom, job.first_row + own_row(half)), 0)) - job.begin;
    P::template finish<0>(scores);
    fold();
    round_all<T>(weights, scores);
#pragma unroll 1
    for (; tiles > 1; --tiles) {
      values_.await_full();
      // Where products do not run in the background, weighing first frees its registers for the scores.
      if (!kIsHopper) start_weighing();
      keys_.await_full();
      expose_copies_to_products();
      if (takes_turns) await_turn();
      P::start_scores(scores, queries, exchange_.tile(keys_.slot()));
      if (kIsHopper) start_weighing();
      if (takes_turns) pass_turn();
      P::template finish<1>(scores);
      fold();
      // This returns at once, but its loop keeps the assembler from moving the next wait ahead of the softmax. That
      // pays only with large heads, whose weighing outlasts the softmax.
      if (kIsHopper && H::kPanels > 2) {
        P::hold(scores);
        values_.await_full();
      }
      P::template finish<0>(out, weights);
      leave(values_);
      round_all<T>(weights, scores);
      softmax.rescale(out);
    }
    const Targets targets = targets_of(job);
    queries_.release();
    values_.await_full();
    expose_copies_to_products();
    start_weighing();
    const float totals[2] = {lane_sum<4>(softmax.total[0]), lane_sum<4>(softmax.total[1])};
    P::template finish<0>(out, weights);
    leave(values_);
    if (targets.is_part) {
#pragma unroll
      for (int half = 0; half < 2; ++half) write_part(targets, out, half, {softmax.top[half], totals[half]});
    } else {
#pragma unroll
      for (int half = 0; half < 2; ++half) write_result(targets, out, half, __fdividef(1, totals[half]));
    }
  }

  __device__ __forceinline__ Targets targets_of(const Job& job) const {
    Targets targets;
    targets.is_part = uniform(job.parts) > 1;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int row = job.first_row + own_row(half);
      targets.has_row[half] = own_row(half) < job.rows;
      if (targets.is_part) {
        const int row_of_all_heads = job.kv_head * H::rows_of(job.atom) + row;
        targets.rows[half] = plan_.partial<H>(job.first_partial, job.parts, row_of_all_heads, job.part);
      } else {
        targets.rows[half] = call_.out + H::place(job.atom, row, job.kv_head, call_.out_stride);
      }
    }
    return targets;
  }

  __device__ __forceinline__ static void write_part(const Targets& targets, const typename P::Outputs& out, int half,
                                                    float2 top_and_total) {
    float2* const to = static_cast<float2*>(targets.rows[half]);
#pragma unroll
    for (int i = 0; i < H::kSize / 8; ++i)
      store_if(targets.has_row[half], to + 4 * i + threadIdx.x % 4, float2{out[i][2 * half], out[i][2 * half + 1]});
    store_if(targets.has_row[half] && threadIdx.x % 4 == 0, to + H::kSize / 2, top_and_total);
  }

  /// Neighbouring lanes swap pairs, so that each store of the row's four lanes fills a whole sector of 32 bytes.
  __device__ __forceinline__ static void write_result(const Targets& targets, const typename P::Outputs& out, int half,
                                                      float factor) {
    const bool is_odd = threadIdx.x % 2;
    uint2* const to = static_cast<uint2*>(targets.rows[half]) + 2 * is_odd + threadIdx.x % 4 / 2;
    const auto pair = [&](int i) { return narrow_pair<T>(out[i][2 * half] * factor, out[i][2 * half + 1] * factor); };
#pragma unroll
    for (int step = 0; step < H::kSteps; ++step) {
      const unsigned low = pair(2 * step), high = pair(2 * step + 1);
      const unsigned swapped = __shfl_xor_sync(~0U, is_odd ? low : high, 1);
      store_if(targets.has_row[half] && 16 * step + 8 * is_odd < H::kSize, to + 4 * step,
               is_odd ? uint2{swapped, high} : uint2{low, swapped});
    }
  }

  const Attention<T>& call_;
  const Plan& plan_;
  Exchange<H>& exchange_;
  /// The first of the warp's rows in a job.
  const int warp_row_;
  RingCursor<H::kQuerySlots> queries_;
  RingCursor<H::kTileSlots> keys_, values_;
};

/// A block for each multiprocessor.
template <class H>
__global__ void __launch_bounds__(H::kThreads, 1)
    attend(const __grid_constant__ Attention<typename H::T> call, const __grid_constant__ Plan plan) {
  __shared__ Exchange<H> exchange;
  if (threadIdx.x == 0) {
    constexpr int kComputingThreads = H::kComputingGroups * kGroupThreads;
    // One thread also stores the job beside its queries.
    exchange.query_ring.prepare(kGroupThreads + 1, kComputingThreads);
    exchange.tile_ring.prepare(kGroupThreads, kComputingThreads / 32);
  }
  __syncthreads();
  if (own_group() == 0) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("setmaxnreg.dec.sync.aligned.u32 72;");
#endif
    await_previous_kernel();
    admit_next_kernel();
    Copier<H>(call, plan, exchange).run();
  } else {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("setmaxnreg.inc.sync.aligned.u32 216;");
#endif
    Attender<H>(call, plan, exchange).run();
  }
}
