// The gradients of norm_forward.cu. With y the normalised x and w = gamma * dz:
//
//   t = rsigma * (w - y * mean(w * y) - mean(w)) + dx        dresidual = t        dx0 = t * dropout and scales
//
// The weights' gradients are sums over rows. A block strides over the rows with its share of those sums in registers,
// and writes them as one row of `partials` for column_sums.cu, so that no result depends on timing. Few blocks fit
// beside so many registers, so each loads its next row while it finishes one.
//
// A row too wide for a block is cut into tiles along the grid's y. The blocks of its tiles are a cluster, and find the
// two means together. If the GPU has no clusters or the tiles are too many, `norm_row_sums` finds the means first.
#include "cluster_sum.cuh"
#include "norm.cuh"

template <class N>
struct Backward {
  const typename N::Input *dz0, *dz1, *x0;
  const typename N::Residual *x, *dx;
  const unsigned char *mask0, *mask1;
  const float *mu, *rsigma;
  const typename N::Weight *gamma0, *gamma1, *colscale;
  typename N::Input *dx0, *dx1;
  typename N::Residual* dresidual;
  /// [sums][gridDim.x][width]: dgamma0, dbeta0, and then dcolscale, or dgamma1 and dbeta1.
  float* partials;
  /// [rows], only for tiles that are not a cluster.
  float2* row_sums;
  RowMap<typename N::Input> map;
  bool wants_dbeta0;
};

template <class N>
class BackwardRow {
 public:
  using Values = typename N::Values;
  static constexpr int kSums = N::has(kSecondOutput) ? 4 : N::has(kColumnScale) ? 3 : 2;

  struct Loaded {
    Pack<typename N::Input, N::kPack> dz0, dz1, x0;
    Pack<typename N::Residual, N::kPack> x, dx;
    Pack<unsigned char, N::kPack> mask0, mask1;
    float mean, rsigma;
  };

  struct Terms {
    Values y, w;
    float rsigma;
  };

  __device__ BackwardRow(const Backward<N>& call, long long row)
      : call_(call), index_(row), start_(row * N::kWidth), row_(Row::of<N>(call.map, row)) {}

  /// Starts to bring `count` columns from `first` on into the L2 cache, of all that the row loads. One thread calls it.
  __device__ __forceinline__ void prefetch_columns(int first, int count) const {
    const auto request = [&](const auto* row) { prefetch_range(row + first, row + first + count); };
    request(call_.x + start_);
    if (!N::has(kSubsets) || row_.z >= 0) request(call_.dz0 + row_.z);
    if (N::has(kSecondOutput)) request(call_.dz1 + start_);
    if (N::has(kPrenorm)) request(call_.dx + start_);
    if (N::has(kColumnScale) && has_x0()) request(call_.x0 + row_.x0);
    if (N::has(kDropout) && has_x0()) request(call_.mask0 + row_.x0);
    if (N::has(kDropout) && N::has(kSecondInput)) request(call_.mask1 + start_);
    if (!N::has(kRms)) prefetch(call_.mu + index_);
    prefetch(call_.rsigma + index_);
  }

  /// What `terms` needs.
  __device__ __forceinline__ void load_first(Loaded& loaded, int column) const {
    loaded.mean = N::has(kRms) ? 0 : call_.mu[index_];
    loaded.rsigma = call_.rsigma[index_];
    loaded.x = load_pack<N::kPack>(call_.x + start_ + column);
    loaded.dz0 = load_pack<N::kPack>(call_.dz0 + row_.z + column, !N::has(kSubsets) || row_.z >= 0);
    if (N::has(kSecondOutput)) loaded.dz1 = load_pack<N::kPack>(call_.dz1 + start_ + column);
  }

  /// What `finish` needs.
  __device__ __forceinline__ void load_rest(Loaded& loaded, int column) const {
    if (N::has(kPrenorm)) loaded.dx = load_pack<N::kPack>(call_.dx + start_ + column);
    if (N::has(kColumnScale) && has_x0()) loaded.x0 = load_pack<N::kPack>(call_.x0 + row_.x0 + column);
    if (N::has(kDropout) && has_x0()) loaded.mask0 = load_pack<N::kPack>(call_.mask0 + row_.x0 + column);
    if (N::has(kDropout) && N::has(kSecondInput)) loaded.mask1 = load_pack<N::kPack>(call_.mask1 + start_ + column);
  }

  /// Adds to the sums of w * y and of w over the row, and to those of the weights' gradients over the rows.
  __device__ __forceinline__ Terms terms(const Loaded& loaded, int column, float2& row_sums,
                                         Values (&sums)[kSums]) const {
    Terms terms{convert<float>(loaded.x), {}, loaded.rsigma};
#pragma unroll
    for (int i = 0; i < N::kPack; ++i) terms.y.at[i] = (terms.y.at[i] - loaded.mean) * loaded.rsigma;
#pragma unroll
    for (int output = 0; output < (N::has(kSecondOutput) ? 2 : 1); ++output) {
      const Values dz = convert<float>(output == 0 ? loaded.dz0 : loaded.dz1),
                   gamma = N::load((output == 0 ? call_.gamma0 : call_.gamma1) + column);
#pragma unroll
      for (int i = 0; i < N::kPack; ++i) {
        terms.w.at[i] = output == 0 ? gamma.at[i] * dz.at[i] : terms.w.at[i] + gamma.at[i] * dz.at[i];
        sums[2 * output].at[i] += dz.at[i] * terms.y.at[i];
        sums[2 * output + 1].at[i] += dz.at[i];
      }
    }
#pragma unroll
    for (int i = 0; i < N::kPack; ++i)
      row_sums = {row_sums.x + terms.w.at[i] * terms.y.at[i], N::has(kRms) ? 0 : row_sums.y + terms.w.at[i]};
    return terms;
  }

  __device__ __forceinline__ void finish(const Loaded& loaded, const Terms& terms, int column, float2 row_sums,
                                         Values& dcolscale) const {
    const float slope = row_sums.x * (1.0f / N::kWidth), offset = row_sums.y * (1.0f / N::kWidth);
    Values t = convert<float>(loaded.dx);
#pragma unroll
    for (int i = 0; i < N::kPack; ++i) t.at[i] += terms.rsigma * (terms.w.at[i] - (terms.y.at[i] * slope + offset));
    if (N::has(kResidual)) N::store(call_.dresidual + start_ + column, t);
    if (N::has(kSecondInput)) N::store(call_.dx1 + start_ + column, dropped(t, loaded.mask1));
    if (!has_x0()) return;
    t = dropped(t, loaded.mask0);
    if (N::has(kColumnScale)) {
      const Values x0 = convert<float>(loaded.x0), scales = N::load(call_.colscale + column);
#pragma unroll
      for (int i = 0; i < N::kPack; ++i) {
        dcolscale.at[i] += t.at[i] * x0.at[i];
        t.at[i] *= scales.at[i];
      }
    }
    N::store(call_.dx0 + row_.x0 + column, t);
  }

 private:
  __device__ bool has_x0() const { return !N::has(kSubsets) || row_.x0 >= 0; }

  __device__ __forceinline__ Values dropped(Values t, const Pack<unsigned char, N::kPack>& kept) const {
#pragma unroll
    for (int i = 0; i < N::kPack; ++i) t.at[i] = !N::has(kDropout) || kept.at[i] ? t.at[i] * row_.scale : 0;
    return t;
  }

  const Backward<N>& call_;
  long long index_, start_;
  Row row_;
};

/// A block for each row.
template <class N>
__global__ void __launch_bounds__(N::kThreads) norm_row_sums(const __grid_constant__ Backward<N> call) {
  const BackwardRow<N> row(call, blockIdx.x);
  typename N::Values unused[BackwardRow<N>::kSums] = {};
  float2 row_sums{};
#pragma unroll 4
  for (int column = threadIdx.x * N::kPack; column < N::kWidth; column += N::kThreads * N::kPack) {
    typename BackwardRow<N>::Loaded loaded{};
    row.load_first(loaded, column);
    row.terms(loaded, column, row_sums, unused);
  }
  row_sums = N::row_sum(row_sums, 0);
  if (threadIdx.x == 0) call.row_sums[blockIdx.x] = row_sums;
}

/// The tiles of a row, if each thread has `kCount` packs of one.
template <class N, int kCount>
constexpr int kTilesOf = ceil_div(N::kWidth / N::kPack, (kCount * N::kThreads));

/// Whether the blocks of a row's tiles are launched as a cluster.
template <class N, int kCount>
constexpr bool kIsClustered = kTilesOf<N, kCount> > 1 && kTilesOf<N, kCount> <= kMostClusterBlocks;

/// A thread has `kCount` packs of each of its rows, and a multiprocessor runs `kBlocks` blocks. With `kPrefetches`, the
/// row after the next is brought into the L2 cache too, for variants whose own loads are too few to keep memory busy.
template <class N, int kCount, int kBlocks, bool kPrefetches>
__global__ void __launch_bounds__(N::kThreads* N::kRows, kBlocks)
    norm_backward(const __grid_constant__ Backward<N> call) {
  using Values = typename N::Values;
  constexpr int kStep = N::kThreads * N::kPack, kSums = BackwardRow<N>::kSums;
  constexpr int kTiles = kTilesOf<N, kCount>, kTileWidth = kCount * kStep;
  const int first_column = kTiles > 1 ? blockIdx.y * kTileWidth : 0;
  const auto column = [&](int j) { return first_column + j * kStep + static_cast<int>(threadIdx.x) * N::kPack; };
  // The first half is known at compile time: the pack is inside for every thread, even of the last tile.
  const auto is_inside = [&](int j) {
    return (kTiles - 1) * kTileWidth + (j + 1) * kStep <= N::kWidth || column(j) < N::kWidth;
  };
  const long long stride = gridDim.x * N::kRows;

  const auto own_row = [](long long first) { return first + (N::kRows > 1 ? threadIdx.y : 0); };
  // A group past the last row names that one, and does nothing but keep the barriers whole.
  const auto row_at = [&](long long first) { return BackwardRow<N>(call, min(own_row(first), call.map.rows - 1)); };
  typename BackwardRow<N>::Loaded loaded[kCount] = {};
  const auto load_first = [&](long long first) {
    const BackwardRow<N> row = row_at(first);
#pragma unroll
    for (int j = 0; j < kCount; ++j) {
      if (is_inside(j)) row.load_first(loaded[j], column(j));
    }
  };

  const auto prefetch_row = [&](long long first) {
    if (threadIdx.x == 0 && own_row(first) < call.map.rows)
      BackwardRow<N>(call, own_row(first)).prefetch_columns(first_column, min(kTileWidth, N::kWidth - first_column));
  };

  ClusterSum<kTiles, N::kThreads / 32> cluster_sum;
  Values sums[kCount][kSums] = {};
  int turn = 0;
  admit_next_kernel();
  if (call.map.rows > 0) load_first(blockIdx.x * N::kRows);
  if constexpr (kIsClustered<N, kCount>) cluster_sum.open();
  for (long long first = blockIdx.x * N::kRows; first < call.map.rows; first += stride, turn ^= 1) {
    const bool is_live = N::kRows == 1 || own_row(first) < call.map.rows;
    const BackwardRow<N> row = row_at(first);
    typename BackwardRow<N>::Terms terms[kCount];
    float2 row_sums{};
#pragma unroll
    for (int j = 0; j < kCount; ++j) {
      if (is_live && is_inside(j)) terms[j] = row.terms(loaded[j], column(j), row_sums, sums[j]);
    }
#pragma unroll
    for (int j = 0; j < kCount; ++j) {
      if (is_inside(j)) row.load_rest(loaded[j], column(j));
    }
    load_first(first + stride);
    if (kPrefetches) prefetch_row(first + 2 * stride);
    if constexpr (kIsClustered<N, kCount>) {
      row_sums = cluster_sum(N::warp_sum(row_sums));
    } else {
      row_sums = kTiles > 1 ? call.row_sums[first] : N::row_sum(row_sums, turn);
    }
#pragma unroll
    for (int j = 0; j < kCount; ++j) {
      if (is_live && is_inside(j)) row.finish(loaded[j], terms[j], column(j), row_sums, sums[j][kSums - 1]);
    }
  }

  if constexpr (kIsClustered<N, kCount>) cluster_sum.close();

  // The sums pass through shared memory even if the block is one group. A thread's own 32 bytes would take two stores
  // of half a sector each, which cost a large call 5% of its time.
  __shared__ Values gathered[2][N::kRows][N::kThreads];
#pragma unroll
  for (int k = 0; k < kCount * kSums; ++k) {
    gathered[k % 2][threadIdx.y][threadIdx.x] = sums[k / kSums][k % kSums];
    __syncthreads();
    if (k % kSums == 1 && !call.wants_dbeta0) continue;
    const int first = column(k / kSums) - threadIdx.x * N::kPack;
    float* to = call.partials + (static_cast<size_t>(k % kSums) * gridDim.x + blockIdx.x) * N::kWidth + first;
#pragma unroll
    for (int round = 0; round < ceil_div(N::kPack, N::kRows); ++round) {
      const int i = (round * N::kRows + threadIdx.y) * N::kThreads + threadIdx.x;
      if (i >= kStep || first + i >= N::kWidth) continue;
      float total = 0;
#pragma unroll 8
      for (int group = 0; group < N::kRows; ++group) total += reinterpret_cast<const float*>(gathered[k % 2][group])[i];
      to[i] = total;
    }
  }
}
