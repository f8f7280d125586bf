// softmax(scale * q k^T) v over a paged cache. The host cannot see the atoms, so it launches all three kernels, and
// each block leaves at once if its atom is another kernel's.
#include "attention.cuh"
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include "wgmma.cuh"
#endif

/// The shape of a block for long atoms: a tile of rows against tiles of 64 positions, copied a stage ahead if there is
/// room.
template <class H>
struct Long {
  static constexpr int kRows = H::kPanels <= 2 ? 128 : 64, kThreads = 2 * kRows;
  static constexpr int kQueryBytes = H::kPanels * Tile<kRows>::kPanelBytes,
                       kTileBytes = H::kPanels * Tile<64>::kPanelBytes;
  // Portable code may be run by a later GPU with less shared memory than the one that it was built for.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) || defined(__CUDA_ARCH_FEAT_SM100_ALL)
  static constexpr int kRoom = 227 << 10;
#else
  static constexpr int kRoom = 99 << 10;
#endif
  static constexpr int kStages = kQueryBytes + 4 * kTileBytes + 1024 <= kRoom ? 2 : 1;
  static constexpr int kSharedBytes = kQueryBytes + 2 * kStages * kTileBytes + 1024;
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  // Two blocks on a multiprocessor let one's softmax run under the other's products.
  static constexpr int kResident = H::kPanels <= 2 ? 2 : 1;

  __device__ __forceinline__ static void publish() { publish_copies(); }

  template <class Meanwhile>
  __device__ __forceinline__ static void score(float (&scores)[8][4], Tile<kRows> queries, Tile<64> keys,
                                               Meanwhile meanwhile) {
    const Tile<kRows> rows{queries.base + threadIdx.x / 128 * 64 * 128};
    begin_products(scores);
    product_by_rows<typename H::T, 64, false>(scores, {rows, 0, 0}, {keys, 0, 0});
#pragma unroll
    for (int step = 1; step < H::kSteps; ++step)
      product_by_rows<typename H::T, 64, true>(scores, {rows, 0, step}, {keys, 0, step});
    commit_products();
    meanwhile();
    await_products(scores);
  }

  __device__ __forceinline__ static void weigh(float (&out)[8 * H::kPanels][4], const float (&weights)[8][4],
                                               Tile<64> values) {
    Fragment rounded[4];
#pragma unroll
    for (int step = 0; step < 4; ++step) rounded[step] = as_left<typename H::T>(weights, step);
    begin_products(out, rounded);
#pragma unroll
    for (int i = 0; i < 4 * H::kPanels; ++i) {
      const int panel = i % H::kPanels, step = i / H::kPanels;
      product_by_columns<typename H::T, 64>(out + 8 * panel, rounded[step], {values, 16 * step, 4 * panel});
    }
    commit_products();
    await_products(out);
  }
#else
  static constexpr int kResident = 1;

  __device__ __forceinline__ static void publish() {}

  template <class Meanwhile>
  __device__ __forceinline__ static void score(float (&scores)[8][4], Tile<kRows> queries, Tile<64> keys,
                                               Meanwhile meanwhile) {
    meanwhile();
#pragma unroll
    for (int i = 0; i < 32; ++i) scores[i / 4][i % 4] = 0;
#pragma unroll
    for (int step = 0; step < H::kSteps; ++step) {
      const Fragment rows = queries.left(threadIdx.x / 32 * 16, step);
#pragma unroll
      for (int i = 0; i < 4; ++i) multiply_add<typename H::T>(scores, i, rows, keys.right_by_rows(16 * i, step));
    }
  }

  __device__ __forceinline__ static void weigh(float (&out)[8 * H::kPanels][4], const float (&weights)[8][4],
                                               Tile<64> values) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const Fragment rounded = as_left<typename H::T>(weights, i);
#pragma unroll
      for (int step = 0; step < H::kSteps; ++step)
        multiply_add<typename H::T>(out, step, rounded, values.right_by_columns(16 * i, step));
    }
  }
#endif
};

/// The grid is flat over (atom, KV head, `row_tiles`). It starts from the last atom, which sees the most positions.
template <class H>
__global__ void __launch_bounds__(Long<H>::kThreads, Long<H>::kResident)
    attend_long(const __grid_constant__ Attention<typename H::T> call, unsigned row_tiles) {
  using L = Long<H>;
  extern __shared__ char shared[];
  const unsigned index = gridDim.x - 1 - blockIdx.x;
  const int kv_head = index / row_tiles % call.kv_heads;
  const Atom atom = call.atom(index / row_tiles / call.kv_heads);
  if (H::is_short(atom)) return;
  const Tile<L::kRows> queries{(shared_address(shared) + 1023) & ~1023U};
  const auto keys = [&](int first) {
    return Tile<64>{queries.base + L::kQueryBytes + static_cast<unsigned>(first) / 64 % L::kStages * 2 * L::kTileBytes};
  };
  const auto values = [&](int first) { return Tile<64>{keys(first).base + L::kTileBytes}; };

  for (int first_row = index % row_tiles * L::kRows; first_row < atom.length * H::kGroup;
       first_row += row_tiles * L::kRows) {
    const int rows = min(L::kRows, atom.length * H::kGroup - first_row);
    const int end = H::horizon(call, atom, first_row + rows - 1), unmasked = H::horizon(call, atom, first_row);
    const auto copy = [&](int first) {
      H::template copy_tiles<64, L::kThreads>(call, atom.block_list(), kv_head, first, end, keys(first), values(first));
    };
    __syncthreads();
#pragma unroll 1
    for (int i = threadIdx.x; i < L::kRows * 8 * H::kPanels; i += L::kThreads) {
      const int row = i / (8 * H::kPanels), chunk = i % (8 * H::kPanels);
      copy_async(queries.chunk(row, chunk),
                 call.q + H::place(atom, first_row + min(row, rows - 1), kv_head, call.q_stride) + chunk * 8,
                 chunk * 8 < H::kSize);
    }
    if (L::kStages == 2) copy(0);

    const int own_row = first_row + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
    const int horizons[2] = {min(end, H::horizon(call, atom, own_row)), min(end, H::horizon(call, atom, own_row + 8))};
    Softmax softmax;
    softmax.mark_rows_that_see(H::first_missing(call, atom, 0, end), horizons);
    float out[8 * H::kPanels][4] = {};
    for (int first = 0; first < end; first += 64) {
      if (L::kStages == 1) {
        __syncthreads();
        copy(first);
      }
      commit_copies();
      await_copies<0>();
      L::publish();
      __syncthreads();
      float scores[8][4];
      L::score(scores, queries, keys(first), [&] {
        if (L::kStages == 2 && first + 64 < end) copy(first + 64);
      });
      softmax.fold(scores, out, call.scale, first, horizons, first + 64 > unmasked);
      L::weigh(out, scores, values(first));
    }
    softmax.write<H>(call, atom, kv_head, first_row + threadIdx.x / 32 * 16, out);
  }
}

/// How a short atom's positions are split among warps, and where each leaves its part: 16 rows of the unnormalised
/// output, each followed by its maximum and its sum. An atom that needs only one warp has no parts.
template <class H>
struct Split {
  static constexpr int kRowTiles = ceil_div(H::kGroup, 16), kRowFloats = H::kSize + 2, kLeast = 128;
  int length, count;

  __device__ Split(const Atom& atom, int most)
      : length(max(kLeast, ceil_div(ceil_div(atom.extent, most), 16) * 16)), count(ceil_div(atom.extent, length)) {}

  /// `unit` counts through (atom, KV head, row tile).
  __device__ static long long place(unsigned unit, int most, int part, int row) {
    return ((static_cast<long long>(unit) * most + part) * 16 + row) * kRowFloats;
  }
};

/// A block is one warp, with a ring of tiles of 16 positions to itself, so it never waits at a barrier. The grid is
/// flat over (atom, part, KV head, row tile): the heads of one position lie side by side in the cache.
template <class H>
__global__ void __launch_bounds__(32)
    attend_short(const __grid_constant__ Attention<typename H::T> call, float* parts, int most_parts) {
  using T = typename H::T;
  constexpr int kStages = 3, kTileBytes = H::kPanels * Tile<16>::kPanelBytes;
  __shared__ alignas(128) char shared[kStages * 2 * kTileBytes];
  const unsigned units = call.kv_heads * Split<H>::kRowTiles, atom_index = blockIdx.x / units / most_parts;
  const int kv_head = blockIdx.x % units / Split<H>::kRowTiles, first_row = blockIdx.x % Split<H>::kRowTiles * 16,
            part = blockIdx.x / units % most_parts;
  const Atom atom = call.atom(atom_index);
  const Split<H> split(atom, most_parts);
  if (atom.length <= 0) {
    constexpr int kWidth = H::kGroup * H::kSize;
    if (part == 0 && first_row == 0) call.mark_claimed_rows(atom_index, kv_head * kWidth, kWidth);
    return;
  }
  if (!H::is_short(atom) || part >= split.count) return;

  const int begin = part * split.length, end = min(atom.extent, begin + split.length), lane = threadIdx.x;
  const auto keys = [&](int stage) { return Tile<16>{shared_address(shared) + stage * 2 * kTileBytes}; };
  const auto values = [&](int stage) { return Tile<16>{keys(stage).base + kTileBytes}; };
  const auto copy = [&](int first, int stage) {
    if (first < end)
      H::template copy_tiles<16, 32>(call, atom.block_list(), kv_head, first, end, keys(stage), values(stage));
    commit_copies();
  };
#pragma unroll
  for (int stage = 0; stage < kStages - 1; ++stage) copy(begin + 16 * stage, stage);

  Fragment queries[H::kSteps];
#pragma unroll
  for (int i = 0; i < 4 * H::kSteps; ++i) {
    const int row = first_row + lane / 4 + i % 2 * 8, column = i / 2 * 8 + lane % 4 * 2;
    const bool is_there = row < atom.length * H::kGroup && column < H::kSize;
    queries[i / 4].r[i % 4] =
        is_there ? *reinterpret_cast<const unsigned*>(call.q + H::place(atom, row, kv_head, call.q_stride) + column)
                 : 0;
  }
  const int horizons[2] = {H::horizon(call, atom, first_row + lane / 4),
                           H::horizon(call, atom, first_row + lane / 4 + 8)};
  const int unmasked = H::horizon(call, atom, 0);
  Softmax softmax;
  softmax.mark_rows_that_see(H::first_missing(call, atom, begin, end), horizons);
  float out[2 * H::kSteps][4] = {};
  for (int first = begin, stage = 0; first < end; first += 16, stage = (stage + 1) % kStages) {
    __syncwarp();
    copy(first + 16 * (kStages - 1), (stage + kStages - 1) % kStages);
    await_copies<kStages - 1>();
    __syncwarp();
    float scores[2][4] = {};
#pragma unroll
    for (int step = 0; step < H::kSteps; ++step)
      multiply_add<T>(scores, 0, queries[step], keys(stage).right_by_rows(0, step));
    softmax.fold(scores, out, call.scale, first, horizons, first + 16 > unmasked);
    const Fragment weights = as_left<T>(scores, 0);
#pragma unroll
    for (int step = 0; step < H::kSteps; ++step)
      multiply_add<T>(out, step, weights, values(stage).right_by_columns(0, step));
  }

  if (split.count == 1) return softmax.write<H>(call, atom, kv_head, first_row, out);
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const float total = lane_sum<4>(softmax.total[half]);
    if (first_row + lane / 4 + 8 * half >= atom.length * H::kGroup) continue;
    float2* to = reinterpret_cast<float2*>(
        parts + Split<H>::place(atom_index * units + blockIdx.x % units, most_parts, part, lane / 4 + 8 * half));
#pragma unroll
    for (int i = 0; i < H::kSize / 8; ++i) to[4 * i + lane % 4] = {out[i][2 * half], out[i][2 * half + 1]};
    if (lane % 4 == 0) to[H::kSize / 2] = {softmax.top[half], total};
  }
}

/// Joins the parts. A block is an (atom, KV head, row tile), with a warp for each of its rows.
template <class H>
__global__ void __launch_bounds__(512)
    join_parts(const __grid_constant__ Attention<typename H::T> call, const float* __restrict__ parts, int most_parts) {
  constexpr int kPairs = ceil_div(H::kSize, 64);
  const unsigned units = call.kv_heads * Split<H>::kRowTiles;
  const int lane = threadIdx.x % 32, row = blockIdx.x % Split<H>::kRowTiles * 16 + threadIdx.x / 32;
  const Atom atom = call.atom(blockIdx.x / units);
  const Split<H> split(atom, most_parts);
  if (!H::is_short(atom) || split.count == 1 || row >= atom.length * H::kGroup) return;
  const auto part_at = [&](int part) {
    return reinterpret_cast<const float2*>(parts + Split<H>::place(blockIdx.x, most_parts, part, threadIdx.x / 32));
  };
  float top = -1e30f, total = 0;
  for (int part = lane; part < split.count; part += 32) top = fmaxf(top, part_at(part)[H::kSize / 2].x);
  top = lane_max(top);
  float2 sums[kPairs] = {};
#pragma unroll 8
  for (int part = 0; part < split.count; ++part) {
    const float2 own = part_at(part)[H::kSize / 2];
    const float factor = fast_exp2(own.x - top);
    total += own.y * factor;
#pragma unroll
    for (int i = 0; i < kPairs; ++i) {
      const float2 pair = 32 * i + lane < H::kSize / 2 ? part_at(part)[32 * i + lane] : float2{};
      sums[i] = {sums[i].x + pair.x * factor, sums[i].y + pair.y * factor};
    }
  }
  unsigned* to = reinterpret_cast<unsigned*>(
      call.out + H::place(atom, row, blockIdx.x % units / Split<H>::kRowTiles, call.out_stride));
#pragma unroll
  for (int i = 0; i < kPairs; ++i) {
    if (32 * i + lane < H::kSize / 2)
      to[32 * i + lane] = narrow_pair<typename H::T>(sums[i].x / total, sums[i].y / total);
  }
}
