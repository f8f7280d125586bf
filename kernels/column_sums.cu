// The second pass of a gradient that is a sum over rows: each column of the partial sums, added in a fixed order.
//
// `partials` is [sums][rows][columns][inner]. A block adds 32 columns of one sum in 32 slices of the rows, so that
// every load is in flight at once.
#include "common.cuh"

/// A sum whose output is null is skipped.
template <class T>
struct Outputs {
  T* at[4];
};

/// A thread has `N` columns, which is 1 unless `inner` is. Room for only one block lets all its loads have registers.
template <class T, int N>
__global__ void __launch_bounds__(1024 / N, 1)
    column_sums(const __grid_constant__ Outputs<T> outputs, const arithmetic_t<T>* partials, unsigned rows,
                unsigned columns, unsigned inner) {
  __shared__ arithmetic_t<T> slices[32][33];
  // With an inner extent, the lanes run along it and the warps take the columns.
  const bool is_flat = N > 1 || inner == 1;
  const unsigned own = is_flat ? threadIdx.x % (32 / N) * N : threadIdx.x / 32,
                 slice = is_flat ? threadIdx.x / (32 / N) : threadIdx.x % 32, column = blockIdx.x * 32 + own;
  const arithmetic_t<T>* first = partials + (static_cast<size_t>(blockIdx.y) * rows * columns + column) * inner;
  if (column >= columns) rows = 0;
  Pack<arithmetic_t<T>, N> sums{};
  await_previous_kernel();
  if (outputs.at[blockIdx.y] == nullptr) return;
  if (is_flat) {
    constexpr int kBatch = 9;
    first += static_cast<size_t>(slice) * columns;
#pragma unroll 1
    for (int left = rows - slice; left > 0; left -= 32 * kBatch) {
      Pack<arithmetic_t<T>, N> packs[kBatch];
#pragma unroll
      for (int j = 0; j < kBatch; ++j, first += size_t{32} * columns) packs[j] = load_pack<N>(first, 32 * j < left);
#pragma unroll
      for (int i = 0; i < kBatch * N; ++i) sums.at[i % N] += packs[i / N].at[i % N];
    }
  } else {
#pragma unroll 4
    for (unsigned i = slice; i < rows * inner; i += 32)
      sums.at[0] += first[static_cast<size_t>(i / inner) * columns * inner + i % inner];
  }
#pragma unroll
  for (int i = 0; i < N; ++i) slices[slice][own + i] = sums.at[i];
  __syncthreads();
  // One warp ends all the sums, since a store for each of them would write parts of sectors, which is far slower.
  if (threadIdx.x >= 32 || blockIdx.x * 32 + threadIdx.x >= columns) return;
  arithmetic_t<T> total = 0;
#pragma unroll
  for (int i = 0; i < 32; ++i) total += slices[i][threadIdx.x];
  outputs.at[blockIdx.y][blockIdx.x * 32 + threadIdx.x] = static_cast<T>(total);
}
