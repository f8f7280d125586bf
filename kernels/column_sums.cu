// The second pass of a gradient that is a sum over rows: each column of the partial sums, added in a fixed order.
//
// `partials` is [sums][rows][columns][inner]. A block adds 32 columns of one sum, with its warps striding over the
// rows, so that every load is in flight at once.
#include "common.cuh"

template <class T>
struct Outputs {
  T* at[4];
};

template <class T>
__global__ void __launch_bounds__(1024)
    column_sums(Outputs<T> outputs, const arithmetic_t<T>* partials, long long rows, int columns, int inner) {
  __shared__ arithmetic_t<T> sums[32][33];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  // With an inner extent, the lanes run along it and the warps take the columns.
  const int own = inner == 1 ? lane : warp, slice = inner == 1 ? warp : lane;
  const long long column = blockIdx.x * 32LL + own;
  const arithmetic_t<T>* first = partials + (blockIdx.y * rows * columns + column) * inner;
  arithmetic_t<T> sum = 0;
  await_previous_kernel();
  if (column < columns && inner == 1) {
#pragma unroll 8
    for (long long row = slice; row < rows; row += 32) sum += first[row * columns];
  } else if (column < columns) {
#pragma unroll 8
    for (unsigned i = slice; i < rows * inner; i += 32)
      sum += first[static_cast<long long>(i / inner) * columns * inner + i % inner];
  }
  sums[own][slice] = sum;
  __syncthreads();
  sum = lane_sum(sums[warp][lane]);
  T* output = blockIdx.y == 0   ? outputs.at[0]
              : blockIdx.y == 1 ? outputs.at[1]
              : blockIdx.y == 2 ? outputs.at[2]
                                : outputs.at[3];
  if (lane == 0 && blockIdx.x * 32LL + warp < columns) output[blockIdx.x * 32LL + warp] = static_cast<T>(sum);
}
