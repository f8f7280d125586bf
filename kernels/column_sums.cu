// The second pass of a gradient that is a sum over rows: each column of the partial sums, added in a fixed order.
//
// `partials` is [sums][rows][columns][inner]. A block adds 32 columns of one sum in 32 slices of the rows, so that
// every load is in flight at once.
#include "common.cuh"

template <class T>
struct Outputs {
  T* at[4];
};

/// A thread has `N` columns, which is 1 unless `inner` is.
template <class T, int N>
__global__ void __launch_bounds__(1024 / N)
    column_sums(const __grid_constant__ Outputs<T> outputs, const arithmetic_t<T>* partials, long long rows,
                int columns, int inner) {
  __shared__ arithmetic_t<T> slices[32][33];
  // With an inner extent, the lanes run along it and the warps take the columns.
  const bool is_flat = N > 1 || inner == 1;
  const int own = is_flat ? threadIdx.x % (32 / N) * N : threadIdx.x / 32,
            slice = is_flat ? threadIdx.x / (32 / N) : threadIdx.x % 32;
  const long long column = blockIdx.x * 32LL + own;
  const arithmetic_t<T>* first = partials + (blockIdx.y * rows * columns + column) * inner;
  Pack<arithmetic_t<T>, N> sums{};
  await_previous_kernel();
  if (is_flat) {
    constexpr int kBatch = 9;
#pragma unroll 1
    for (long long row = slice; row < rows && column < columns; row += 32 * kBatch) {
      Pack<arithmetic_t<T>, N> packs[kBatch];
#pragma unroll
      for (int j = 0; j < kBatch; ++j) packs[j] = load_pack<N>(first + (row + 32 * j) * columns, row + 32 * j < rows);
#pragma unroll
      for (int i = 0; i < kBatch * N; ++i) sums.at[i % N] += packs[i / N].at[i % N];
    }
  } else if (column < columns) {
#pragma unroll 4
    for (unsigned i = slice; i < rows * inner; i += 32)
      sums.at[0] += first[static_cast<long long>(i / inner) * columns * inner + i % inner];
  }
#pragma unroll
  for (int i = 0; i < N; ++i) slices[own + i][slice] = sums.at[i];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const int summed = threadIdx.x / 32 * N + i;
    const auto sum = lane_sum(slices[summed][threadIdx.x % 32]);
    if (threadIdx.x % 32 == 0 && blockIdx.x * 32LL + summed < columns)
      outputs.at[blockIdx.y][blockIdx.x * 32LL + summed] = static_cast<T>(sum);
  }
}
