// Cuts the atoms into a queue of jobs, on the device and from their real lengths.
//
// A job is one tile of an atom's rows, for one KV head, over all the positions that it sees or over a part of them.
// The queue starts from the last atom, since the later atoms of a prompt see more. An atom is split into parts if its
// jobs would outlast a block's share of the work from it to the end of the queue, so that all blocks finish together.
#pragma once

#include "attention.cuh"

/// An atom in one of the plan's two lists, where it has the numbers from `first` to `end`.
struct alignas(16) Entry {
  Atom atom;
  int first, end, parts;
  /// Where its parts leave their results.
  int first_partial;
};

struct Totals {
  int atoms, jobs, split_atoms, split_rows, partials;

  __device__ Totals operator+(const Totals& more) const {
    return {atoms + more.atoms, jobs + more.jobs, split_atoms + more.split_atoms, split_rows + more.split_rows,
            partials + more.partials};
  }
};

struct alignas(16) PlanHeader {
  Totals totals;
  /// The first job that no block has taken.
  int next_job;
  /// Eight NaNs in either type, which stand in for the keys of a block that the cache lacks.
  uint4 nan_keys;
};

/// One part's result for one row is its unscaled output, and then the top and the total of its softmax.
template <class H>
constexpr int kPartialFloats = H::kSize + 4;

/// The scratch memory of a call.
struct Plan {
  PlanHeader* header;
  /// The atoms that have tokens, whose numbers are jobs; and those that are split, whose numbers are rows of all heads.
  Entry *atoms, *split_atoms;
  float* partials;
  /// The blocks that share the jobs.
  int blocks;

  template <class H>
  __device__ __forceinline__ float* partial(int first_partial, int parts, int row_of_all_heads, int part) const {
    return partials + static_cast<long long>(first_partial + row_of_all_heads * parts + part) * kPartialFloats<H>;
  }
};

/// Another lane's copy of a struct. The whole warp must call it.
template <class Value>
__device__ __forceinline__ Value of_lane(const Value& value, int lane) {
  struct Words {
    int at[sizeof(Value) / 4];
  } words = bits_as<Words>(value);
#pragma unroll
  for (int& word : words.at) word = __shfl_sync(~0U, word, lane);
  return bits_as<Value>(words);
}

/// Goes through a list of the plan, for a whole warp that asks for rising numbers.
class EntryFinder {
 public:
  /// The list has room for a multiple of 32 entries. Those past its end are read, but an earlier one always matches.
  __device__ __forceinline__ explicit EntryFinder(const Entry* list) : own_(list + threadIdx.x % 32) {}

  /// Gives each lane an entry, so that the next `find` need not wait for it. The loads must go through the L1 cache:
  /// thousands of warps that ask L2 for the same lines take microseconds.
  __device__ __forceinline__ Entry look() const { return *own_; }

  /// The entry that has `number`, which one must.
  __device__ __forceinline__ Entry find(int number, Entry own) {
    unsigned matches;
    while ((matches = __ballot_sync(~0U, number < own.end)) == 0) {
      own_ += 32;
      own = look();
    }
    return of_lane(own, __ffs(matches) - 1);
  }

 private:
  const Entry* own_;
};

/// The work of some atoms before any is split. Its cost is in tiles of positions.
struct Work {
  float cost;
  int jobs;

  __device__ Work operator+(const Work& more) const { return {cost + more.cost, jobs + more.jobs}; }
};

/// The sum over the warp.
__device__ __forceinline__ Work warp_sum(const Work& work) {
  return {lane_sum(work.cost), __reduce_add_sync(~0U, work.jobs)};
}

__device__ __forceinline__ Totals warp_sum(const Totals& own) {
  const auto sum = [](int value) { return __reduce_add_sync(~0U, value); };
  return {sum(own.atoms), sum(own.jobs), sum(own.split_atoms), sum(own.split_rows), sum(own.partials)};
}

template <class Value>
struct Sums {
  Value before, all;
};

/// The sums of a value over the threads before this one, and over the whole block. A warp in which no thread `has_any`,
/// as with padding, does little, and gets no `before`.
template <class Value>
__device__ __forceinline__ Sums<Value> block_sums(const Value& own, bool has_any) {
  __shared__ Value of_warps[32];
  const int lane = threadIdx.x % 32;
  const bool is_busy = __any_sync(~0U, has_any);
  const auto of_earlier_lane = [&](const Value& value, int distance) {
    const Value found = of_lane(value, lane - distance);
    return lane >= distance ? found : Value{};
  };
  Value running = own;
  if (is_busy) {
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) running = running + of_earlier_lane(running, distance);
  }
  __syncthreads();
  if (lane == 31) of_warps[threadIdx.x / 32] = running;
  __syncthreads();
  const Value of_warp = lane < blockDim.x / 32 ? of_warps[lane] : Value{};
  Sums<Value> sums{{}, warp_sum(of_warp)};
  if (is_busy) sums.before = warp_sum(lane < threadIdx.x / 32 ? of_warp : Value{}) + of_earlier_lane(running, 1);
  return sums;
}

/// One thread's view of the atom at one place in the queue.
template <class H>
struct QueuedAtom {
  const Attention<typename H::T>& call;
  Atom atom{};
  /// It lies inside q, and sees a position. Padding has no tokens.
  bool is_live;

  __device__ __forceinline__ QueuedAtom(const Attention<typename H::T>& call, int place) : call(call) {
    if (place < call.atom_count) atom = reinterpret_cast<const Atom*>(call.atoms)[call.atom_count - 1 - place];
    is_live = atom.length > 0 && atom.first_row >= 0 && atom.length <= call.tokens - atom.first_row && atom.extent > 0;
  }

  __device__ __forceinline__ int unsplit_jobs() const {
    return is_live ? ceil_div(H::rows_of(atom), H::kRows) * call.kv_heads : 0;
  }

  /// In tiles of positions.
  __device__ __forceinline__ float job_cost() const { return H::tiles_seen(call, atom, H::rows_of(atom) - 1); }
  __device__ __forceinline__ Work work() const { return {is_live ? unsplit_jobs() * job_cost() : 0, unsplit_jobs()}; }

  __device__ __forceinline__ int parts(const Work& all, float cost_from_here, int blocks) const {
    // In tiles. Writing and joining a part costs more the more rows it has.
    constexpr float kLeastFullPart = 5, kCostOfPart = 2, kCostOfFullRows = 4;
    // A block's work is cut into at most this many shares. That keeps a call's parts below the 4 for each block that
    // the host makes room for.
    constexpr float kMostShares = 6;
    if (!is_live) return 1;
    const float fullness = static_cast<float>(min(H::rows_of(atom), H::kRows)) / H::kRows;
    float wanted;
    if (all.jobs <= blocks) {
      // Rounding down lets all the parts start at once.
      wanted = __fdividef(job_cost(), fmaxf(__fdividef(all.cost, blocks), fmaxf(1, kLeastFullPart * fullness))) + 0.01f;
    } else {
      const float share = __fdividef(fmaxf(cost_from_here, all.cost / kMostShares), blocks);
      wanted = __fdividef(job_cost(), share + kCostOfPart + kCostOfFullRows * fullness) + 0.5f;
    }
    // Each part has a tile even for the first rows, and the parts of one atom run at once.
    return max(1, min(static_cast<int>(wanted), min(H::tiles_seen(call, atom, 0), blocks / unsplit_jobs())));
  }

  /// A whole warp fills the rows that its wrong atoms claim.
  __device__ __forceinline__ void mark_if_wrong() const {
    for (unsigned wrong = __ballot_sync(~0U, !is_live && atom.length > 0); wrong != 0; wrong &= wrong - 1) {
      const long long first = __shfl_sync(~0U, atom.first_row, __ffs(wrong) - 1);
      const long long end = first + __shfl_sync(~0U, atom.length, __ffs(wrong) - 1);
      for (long long row = max(first, 0LL); row < end && row < call.out_rows; ++row)
        fill_with_nan(call.out + row * call.out_stride, call.kv_heads * H::kGroup * H::kSize, threadIdx.x % 32, 32);
    }
  }
};

/// One block, with a thread for each atom or with 1024.
template <class H>
__global__ void __launch_bounds__(1024)
    plan_jobs(const __grid_constant__ Attention<typename H::T> call, const Plan plan) {
  admit_next_kernel();
  const bool is_one_round = call.atom_count <= blockDim.x;
  Work all{};
  if (!is_one_round) {
    for (int place = threadIdx.x; place < call.atom_count; place += blockDim.x)
      all = all + QueuedAtom<H>(call, place).work();
    all = block_sums(all, true).all;
  }

  float cost_so_far = 0;
  Totals so_far{};
  for (int first = 0; first < call.atom_count; first += blockDim.x) {
    const QueuedAtom<H> own(call, first + threadIdx.x);
    if (own.is_live) prefetch(own.atom.block_list());
    const Sums<Work> works = block_sums(own.work(), own.is_live);
    if (is_one_round) all = works.all;
    const int parts = own.parts(all, all.cost - cost_so_far - works.before.cost, plan.blocks);
    const int jobs = own.unsplit_jobs() * parts, split_rows = parts > 1 ? H::rows_of(own.atom) * call.kv_heads : 0;
    const Sums<Totals> counts =
        block_sums(Totals{own.is_live, jobs, parts > 1, split_rows, split_rows * parts}, own.is_live);
    const Totals at = so_far + counts.before;
    if (own.is_live) plan.atoms[at.atoms] = {own.atom, at.jobs, at.jobs + jobs, parts, at.partials};
    if (parts > 1)
      plan.split_atoms[at.split_atoms] = {own.atom, at.split_rows, at.split_rows + split_rows, parts, at.partials};
    own.mark_if_wrong();
    cost_so_far += works.all.cost;
    so_far = so_far + counts.all;
  }
  // Each block starts with the job of its own number.
  if (threadIdx.x == 0) *plan.header = {so_far, plan.blocks, {~0U, ~0U, ~0U, ~0U}};
}

struct alignas(16) Job {
  Atom atom;
  int kv_head;
  /// Its rows of the atom. The job after a block's last has none.
  int first_row, rows;
  /// Its positions. The first is a multiple of a tile.
  int begin, end;
  int part, parts, first_partial;

  /// The job of this number in an atom's entry. The last rows come first, and the heads lie side by side in the cache.
  template <class H>
  __device__ __forceinline__ static Job of(const Attention<typename H::T>& call, const Entry& entry, int number) {
    const unsigned from_end = entry.end - 1 - number, of_head = from_end / call.kv_heads;
    const int kv_head = from_end % call.kv_heads, part = of_head % entry.parts;
    const int first_row = of_head / entry.parts * H::kRows, rows = min(H::kRows, H::rows_of(entry.atom) - first_row);
    const unsigned tiles = H::tiles_seen(call, entry.atom, first_row + rows - 1);
    const unsigned each = tiles / entry.parts, spare = tiles % entry.parts;
    const auto start_of = [&](unsigned index) { return (index * each + min(index, spare)) * H::kPositions; };
    const int horizon = H::horizon(call, entry.atom, first_row + rows - 1);
    const int begin = start_of(part), end = part + 1 < entry.parts ? start_of(part + 1) : max(horizon, 0);
    return {entry.atom, kv_head, first_row, rows, begin, end, part, entry.parts, entry.first_partial};
  }

  template <class H>
  __device__ __forceinline__ int tiles() const {
    return max(end - begin - 1, 0) / H::kPositions + 1;
  }
};
