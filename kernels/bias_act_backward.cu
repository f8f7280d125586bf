// The gradient of the fused leaky ReLU, dx = scale * (sign ? dy : slope * dy), with partial sums of it for the bias.
//
// dx and dy are dense and alike: [outer][channels][inner]. The signs are those of bias_act.cu. Each element is read
// once. Where several blocks share a channel, column_sums.cu adds up their partial sums, so the result does not depend
// on timing.
#include "common.cuh"
#include "divisor.cuh"

constexpr int kThreads = 256;
constexpr int kPacks = 4;
constexpr int kWarps = kThreads / 32;

// Handles `kPacks` packs, and adds them to `sums`. `place(p)` is where a pack starts; one at `end` or beyond is
// skipped.
template <class T, int N, class Place>
__device__ __forceinline__ void gate_packs(T* dx, const T* dy, const unsigned char* signs, Place place, long long end,
                                           float slope, float scale, Pack<arithmetic_t<T>, N>& sums) {
  using A = arithmetic_t<T>;
  Pack<T, N> gradients[kPacks];
  unsigned bytes[kPacks];
#pragma unroll
  for (int p = 0; p < kPacks; ++p) {
    if (place(p) >= end) continue;
    gradients[p] = load_pack<N>(dy + place(p));
    bytes[p] = signs[place(p) >> 3];
  }
#pragma unroll
  for (int p = 0; p < kPacks; ++p) {
    if (place(p) >= end) continue;
    Pack<A, N> values = convert<A>(gradients[p]);
    const unsigned bits = bytes[p] >> (N < 8 ? place(p) & 7 : 0);
#pragma unroll
    for (int j = 0; j < N; ++j)
      sums.at[j] += values.at[j] = (bits & 1 << j ? values.at[j] : values.at[j] * slope) * scale;
    store_pack(dx + place(p), convert<T>(values));
  }
}

// The sum of all the elements of all the threads' packs.
template <class A, int N>
__device__ __forceinline__ A block_sum(Pack<A, N> sums) {
  __shared__ A warp_sums[kWarps];
#pragma unroll
  for (int j = 1; j < N; ++j) sums.at[0] += sums.at[j];
  sums.at[0] = lane_sum(sums.at[0]);
  if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = sums.at[0];
  __syncthreads();
  return lane_sum<kWarps>(warp_sums[threadIdx.x % kWarps]);
}

/// For small channels: a block takes all the planes of one, and so needs no second pass.
template <class T, int N>
__global__ void __launch_bounds__(kThreads)
    gate_channels(T* dx, T* dbias, const T* dy, const unsigned char* signs, unsigned outer,
                  Divisor<unsigned> plane_packs, float slope, float scale) {
  const long long inner = plane_packs.value * N, width = gridDim.x * inner;
  Pack<arithmetic_t<T>, N> sums{};
#pragma unroll 1
  for (unsigned first = threadIdx.x; first < outer * plane_packs.value; first += kPacks * kThreads) {
    const auto place = [&](int p) {
      const unsigned pack = first + p * kThreads;
      return plane_packs.quotient(pack) * width + blockIdx.x * inner + plane_packs.remainder(pack) * N;
    };
    gate_packs(dx, dy, signs, place, outer * width, slope, scale, sums);
  }
  const auto total = block_sum(sums);
  if (threadIdx.x == 0) dbias[blockIdx.x] = static_cast<T>(total);
}

/// For a long `inner`: a block takes one of the `pieces` of one plane. `partials` is [outer][channels][pieces].
template <class T, int N>
__global__ void __launch_bounds__(kThreads)
    gate_planes(T* dx, arithmetic_t<T>* partials, const T* dy, const unsigned char* signs, long long inner,
                unsigned pieces, float slope, float scale) {
  const long long plane = blockIdx.x / pieces * inner;
  const long long first = plane + (static_cast<long long>(blockIdx.x % pieces) * kPacks * kThreads + threadIdx.x) * N;
  Pack<arithmetic_t<T>, N> sums{};
  admit_next_kernel();
  gate_packs(dx, dy, signs, [&](int p) { return first + p * kThreads * N; }, plane + inner, slope, scale, sums);
  const auto total = block_sum(sums);
  if (threadIdx.x == 0) partials[blockIdx.x] = total;
}

/// For a short one: the tensors are rows of `width` = channels * inner. A block is a power of two of packs across, up
/// to 32, by some rows down, and strides over the rows. `partials` is [gridDim.y][width]; if that is one row of
/// channels, it may go to `dbias` instead.
template <class T, int N>
__global__ void __launch_bounds__(kThreads)
    gate_columns(T* dx, arithmetic_t<T>* partials, T* dbias, const T* dy, const unsigned char* signs, long long rows,
                 long long width, float slope, float scale) {
  __shared__ Pack<arithmetic_t<T>, N> warp_sums[kWarps][32];
  const long long first = static_cast<long long>(blockIdx.x) * blockDim.x * N, column = first + threadIdx.x * N;
  Pack<arithmetic_t<T>, N> sums{};
  admit_next_kernel();
#pragma unroll 1
  for (long long row = blockIdx.y * kPacks * blockDim.y + threadIdx.y; row < rows && column < width;
       row += gridDim.y * kPacks * blockDim.y) {
    const auto place = [&](int p) { return row * width + column + p * (blockDim.y * width); };
    gate_packs(dx, dy, signs, place, rows * width, slope, scale, sums);
  }
#pragma unroll 1
  for (unsigned step = blockDim.x; step < 32; step *= 2) {
#pragma unroll
    for (int j = 0; j < N; ++j) sums.at[j] += __shfl_xor_sync(~0U, sums.at[j], step);
  }
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  warp_sums[thread / 32][thread % 32] = sums;
  __syncthreads();
  if (thread >= blockDim.x * N || first + thread >= width) return;
  arithmetic_t<T> total = 0;
#pragma unroll
  for (int warp = 0; warp < kWarps; ++warp) total += warp_sums[warp][thread / N].at[thread % N];
  if (dbias != nullptr) {
    dbias[first + thread] = static_cast<T>(total);
  } else {
    partials[blockIdx.y * width + first + thread] = total;
  }
}
