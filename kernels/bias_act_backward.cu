// The gradient of the fused leaky ReLU, dx = scale * (y > 0 ? dy : slope * dy), with partial sums of it for the bias.
//
// The tensors are dense and alike: [outer][channels][inner]. Each element is read once, and column_sums.cu adds up the
// partial sums, so the result does not depend on timing.
#include "common.cuh"

constexpr int kThreads = 256;
constexpr int kPacks = 4;

// Handles up to `kPacks` packs that lie `step` apart, and adds them to `sums`.
template <class T, int N>
__device__ __forceinline__ void gate_packs(T* dx, const T* dy, const T* y, long long at, long long step, long long end,
                                           float slope, float scale, Pack<arithmetic_t<T>, N>& sums) {
  using A = arithmetic_t<T>;
  Pack<T, N> gradients[kPacks], outputs[kPacks];
#pragma unroll
  for (int p = 0; p < kPacks; ++p) {
    if (at + p * step >= end) continue;
    gradients[p] = load_pack<N>(dy + at + p * step);
    outputs[p] = load_pack<N>(y + at + p * step);
  }
#pragma unroll
  for (int p = 0; p < kPacks; ++p) {
    if (at + p * step >= end) continue;
    Pack<A, N> values = convert<A>(gradients[p]);
    const Pack<A, N> gates = convert<A>(outputs[p]);
#pragma unroll
    for (int j = 0; j < N; ++j)
      sums.at[j] += values.at[j] = (gates.at[j] > 0 ? values.at[j] : values.at[j] * slope) * scale;
    store_pack(dx + at + p * step, convert<T>(values));
  }
}

/// For a long `inner`: a block takes one of the `pieces` of one plane. `partials` is [outer][channels][pieces].
template <class T, int N>
__global__ void __launch_bounds__(kThreads) gate_planes(T* dx, arithmetic_t<T>* partials, const T* dy, const T* y,
                                                        long long inner, unsigned pieces, float slope, float scale) {
  __shared__ arithmetic_t<T> warp_sums[kThreads / 32];
  const long long plane = blockIdx.x / pieces * inner;
  Pack<arithmetic_t<T>, N> sums{};
  admit_next_kernel();
  gate_packs(dx, dy, y, plane + (static_cast<long long>(blockIdx.x % pieces) * kPacks * kThreads + threadIdx.x) * N,
             kThreads * N, plane + inner, slope, scale, sums);
#pragma unroll
  for (int j = 1; j < N; ++j) sums.at[0] += sums.at[j];
  warp_sums[threadIdx.x / 32] = lane_sum(sums.at[0]);
  __syncthreads();
  const auto total = lane_sum<kThreads / 32>(warp_sums[threadIdx.x % (kThreads / 32)]);
  if (threadIdx.x == 0) partials[blockIdx.x] = total;
}

/// For a short one: the tensors are rows of `width` = channels * inner. A block is up to 64 packs across by some rows
/// down, and strides over the rows. `partials` is [gridDim.y][width]; if that is one row of channels, it may go to
/// `dbias` instead.
template <class T, int N>
__global__ void __launch_bounds__(kThreads)
    gate_columns(T* dx, arithmetic_t<T>* partials, T* dbias, const T* dy, const T* y, long long rows, long long width,
                 float slope, float scale) {
  __shared__ Pack<arithmetic_t<T>, N> all_sums[kThreads];
  const long long first = static_cast<long long>(blockIdx.x) * blockDim.x * N, column = first + threadIdx.x * N;
  Pack<arithmetic_t<T>, N> sums{};
  admit_next_kernel();
  for (long long row = blockIdx.y * kPacks * blockDim.y + threadIdx.y; row < rows && column < width;
       row += gridDim.y * kPacks * blockDim.y) {
    gate_packs(dx, dy, y, row * width + column, blockDim.y * width, rows * width, slope, scale, sums);
  }
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  all_sums[thread] = sums;
  __syncthreads();
  for (int i = thread; i < blockDim.x * N && first + i < width; i += kThreads) {
    arithmetic_t<T> total = 0;
#pragma unroll 4
    for (int row = 0; row < blockDim.y; ++row) total += all_sums[row * blockDim.x + i / N].at[i % N];
    if (dbias != nullptr) {
      dbias[first + i] = static_cast<T>(total);
    } else {
      partials[blockIdx.y * width + first + i] = total;
    }
  }
}
