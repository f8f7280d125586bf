// The first group of a block takes jobs from the queue, and copies their queries, keys and values to shared memory.
#pragma once

#include "attention_plan.cuh"
#include "ring.cuh"

/// What the groups of a block share, beside the tiles. Keys and values take turns in one ring.
template <class H>
struct Exchange {
  Job jobs[H::kQuerySlots];
  RingBarriers<H::kQuerySlots> query_ring;
  RingBarriers<H::kTileSlots> tile_ring;

  __device__ __forceinline__ static unsigned tiles_base() {
    extern __shared__ char tiles[];
    return (shared_address(tiles) + 1023) & ~1023U;
  }
  __device__ __forceinline__ static Tile<H::kRows> queries(int slot) { return {tiles_base() + slot * H::kQueryBytes}; }
  __device__ __forceinline__ static Tile<H::kPositions> tile(int slot) {
    return {tiles_base() + H::kQuerySlots * H::kQueryBytes + slot * H::kTileBytes};
  }
};

/// Eight threads copy a row, and then the rows that follow it, so that each looks up few blocks of the cache.
template <class H>
class Copier {
  using T = typename H::T;
  static constexpr int kTeams = kGroupThreads / 8, kOwnRows = H::kPositions / kTeams;
  /// So many of a thread's positions always lie in one block: the largest power of two that divides both.
  static constexpr int kRun = (H::kBlockSize | kOwnRows) & -(H::kBlockSize | kOwnRows);
  using Blocks = Pack<unsigned, kOwnRows / kRun>;

 public:
  __device__ __forceinline__ Copier(const Attention<T>& call, const Plan& plan, Exchange<H>& exchange)
      : call_(call), plan_(plan), exchange_(exchange), queries_(exchange.query_ring), tiles_(exchange.tile_ring) {}

  __device__ __forceinline__ void run() {
    EntryFinder finder(plan_.atoms);
    for (int number = blockIdx.x;;) {
      if (threadIdx.x < 32) announce_job(finder, number);
      wait_at_barrier(1, kGroupThreads);
      const Job job = exchange_.jobs[queries_.slot()];
      if (job.rows == 0) break;
      Blocks blocks = blocks_at(job, job.begin);
      copy_queries(job);
      for (int first = job.begin, left = job.tiles<H>(); left > 0; first += H::kPositions, --left) {
        const Blocks next = blocks_at(job, first + H::kPositions);
        copy_tile<true>(job, first, blocks);
        copy_tile<false>(job, first, blocks);
        blocks = next;
      }
      if (threadIdx.x == 0) number = atomicAdd(&plan_.header->next_job, 1);
    }
    queries_.fill_with_copies();
    commit_copies();
    await_copies<0>();
  }

 private:
  __device__ __forceinline__ static unsigned own_chunk() { return threadIdx.x % 8; }
  __device__ __forceinline__ static unsigned team() { return threadIdx.x / 8; }

  /// The first warp waits for a slot of queries, and puts in it the job whose number its first lane has.
  __device__ __forceinline__ void announce_job(EntryFinder& finder, int number) {
    const int count = plan_.header->totals.jobs;
    const Entry own = finder.look();
    number = __shfl_sync(~0U, number, 0);
    const Job job = number < count ? Job::of<H>(call_, finder.find(number, own), number) : Job{};
    if (job.rows > 0) prefetch(job.atom.block_list() + job.begin / H::kBlockSize);
    queries_.await_room();
    if (threadIdx.x == 0) {
      exchange_.jobs[queries_.slot()] = job;
      queries_.fill_with_stores();
    }
    __syncwarp();
  }

  /// A row is padded with zeros to a whole step. One that is not `there` is all zeros.
  template <int kRows>
  __device__ __forceinline__ static void copy_row(Tile<kRows> tile, unsigned row, const T* from, bool is_there,
                                                  int panel_stride = 64) {
#pragma unroll
    for (int panel = 0; panel < H::kPanels; ++panel) {
      const unsigned column = panel * 64 + own_chunk() * 8;
      if (column >= 16 * H::kSteps) break;
      copy_async(tile.chunk(row, own_chunk()) + panel * tile.kPanelBytes, from + panel * panel_stride,
                 is_there && column < H::kSize);
    }
  }

  /// Rows past the job's are left as they are: no other row depends on them.
  __device__ __forceinline__ void copy_queries(const Job& job) {
#pragma unroll 2
    for (unsigned row = team(); row < job.rows; row += kTeams) {
      const T* from = call_.q + H::place(job.atom, job.first_row + row, job.kv_head, call_.q_stride);
      copy_row(exchange_.queries(queries_.slot()), row, from + own_chunk() * 8, true);
    }
    queries_.fill_with_copies();
    queries_.advance();
  }

  __device__ __forceinline__ static Blocks blocks_at(const Job& job, unsigned first) {
    Blocks blocks;
#pragma unroll
    for (int run = 0; run < kOwnRows / kRun; ++run) {
      const unsigned position = first + team() * kOwnRows + run * kRun;
      blocks.at[run] = position < job.end ? __ldg(job.atom.block_list() + position / H::kBlockSize) : 0;
    }
    return blocks;
  }

  /// Positions past the job's become zeros, since what a cache holds there may be NaN. A block that the cache lacks
  /// has keys of NaN and values of zero, which spoils just the rows that see it.
  template <bool kIsKeys>
  __device__ __forceinline__ void copy_tile(const Job& job, unsigned first, const Blocks& blocks) {
    const long long (&strides)[3] = kIsKeys ? call_.k_strides : call_.v_strides;
    const T* head = (kIsKeys ? call_.k : call_.v) + job.kv_head * strides[2] + own_chunk() * 8;
    const T* nan_keys = reinterpret_cast<const T*>(&plan_.header->nan_keys);
    const Tile<H::kPositions> tile = exchange_.tile(tiles_.slot());
    tiles_.await_room();
#pragma unroll
    for (int run = 0; run < kOwnRows / kRun; ++run) {
      const unsigned row = team() * kOwnRows + run * kRun, position = first + row;
      const bool is_in_cache = blocks.at[run] < call_.cache_blocks;
      const T* from = head + blocks.at[run] * strides[0] + position % H::kBlockSize * strides[1];
      if (is_in_cache && position + kRun <= job.end) {
#pragma unroll
        for (int i = 0; i < kRun; ++i, from += strides[1]) copy_row(tile, row + i, from, true);
        continue;
      }
#pragma unroll 1
      for (int i = 0; i < kRun; ++i, from += strides[1]) {
        const bool is_seen = position + i < job.end;
        copy_row(tile, row + i, is_in_cache ? from : nan_keys, is_seen && (is_in_cache || kIsKeys),
                 is_in_cache ? 64 : 0);
      }
    }
    tiles_.fill_with_copies();
    tiles_.advance();
  }

  const Attention<T>& call_;
  const Plan& plan_;
  Exchange<H>& exchange_;
  RingCursor<H::kQuerySlots> queries_;
  RingCursor<H::kTileSlots> tiles_;
};
