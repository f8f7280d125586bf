// Sums each row with CUB.
#include <cub/block/block_reduce.cuh>

template <int N>
__global__ void k(const float* x, float* y) {
  using Reduce = cub::BlockReduce<float, N>;
  __shared__ typename Reduce::TempStorage storage;
  const float sum = Reduce(storage).Sum(x[blockIdx.x * N + threadIdx.x]);
  if (threadIdx.x == 0) y[blockIdx.x] = sum + 1.0f;
}
