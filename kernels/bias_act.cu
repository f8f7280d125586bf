// StyleGAN2's fused bias and activation: with u = input + bias, output = scale * (gate > 0 ? u : slope * u).
//
// The tensors are dense and laid out alike, so each is one flat array, in which the bias index is (i / inner) %
// channels. The work is one pass over memory. Each thread moves packs of 16 bytes, and issues all its loads before it
// computes.
#include "common.cuh"

/// How the bias lies along a pack.
enum class Bias { none, uniform, contiguous, scattered };

/// What decides between the two slopes.
enum class Gate { self, refer, zero_output };

template <class T, int N, Bias kBias, class Index>
__device__ __forceinline__ Pack<arithmetic_t<T>, N> bias_at(const T* __restrict__ bias, Index i, Index inner,
                                                            Index channels) {
  using A = arithmetic_t<T>;
  if constexpr (kBias == Bias::contiguous) return convert<A>(load_pack<N>(bias + i % channels));
  Pack<A, N> pack{};
  if constexpr (kBias != Bias::none) {
    Index place = i % inner;
    Index channel = i / inner % channels;
#pragma unroll
    for (int j = 0; j < N; ++j) {
      pack.at[j] = static_cast<A>(bias[channel]);
      if (kBias == Bias::uniform || ++place < inner) continue;
      place = 0;
      channel = channel + 1 == channels ? 0 : channel + 1;
    }
  }
  return pack;
}

template <class A>
__device__ __forceinline__ A activate(A u, A reference, Gate gate, A slope, A scale) {
  if (gate == Gate::zero_output) return 0;
  return ((gate == Gate::self ? u : reference) > 0 ? u : u * slope) * scale;
}

/// A block takes `kPacks` packs of `N` elements for each thread. `refer` may be null, and then counts as 0.
template <class T, int N, int kPacks, Bias kBias, class Index>
__global__ void __launch_bounds__(256)
    bias_act(T* output, const T* input, const T* __restrict__ bias, const T* refer, Index count, Index inner,
             Index channels, Gate gate, float slope, float scale) {
  using A = arithmetic_t<T>;
  const Index first = (static_cast<Index>(blockIdx.x) * kPacks * blockDim.x + threadIdx.x) * N;
  Pack<T, N> inputs[kPacks];
  Pack<T, N> references[kPacks];
#pragma unroll
  for (int p = 0; p < kPacks; ++p) {
    const Index i = first + p * blockDim.x * N;
    inputs[p] = load_pack<N>(input + i, i + N <= count);
    references[p] = load_pack<N>(refer + i, i + N <= count && refer != nullptr);
  }
#pragma unroll
  for (int p = 0; p < kPacks; ++p) {
    const Index i = first + p * blockDim.x * N;
    if (i + N <= count) {
      Pack<A, N> values = bias_at<T, N, kBias>(bias, i, inner, channels);
#pragma unroll
      for (int j = 0; j < N; ++j) {
        values.at[j] = activate<A>(static_cast<A>(inputs[p].at[j]) + values.at[j], static_cast<A>(references[p].at[j]),
                                   gate, slope, scale);
      }
      store_pack(output + i, convert<T>(values));
    } else if constexpr (N > 1 && (kBias == Bias::none || kBias == Bias::scattered)) {
      // The other layouts of the bias leave no part of a pack over.
      for (Index j = i; j < count; ++j) {
        const A u = static_cast<A>(input[j]) + bias_at<T, 1, kBias>(bias, j, inner, channels).at[0];
        output[j] = static_cast<T>(activate<A>(u, refer != nullptr ? static_cast<A>(refer[j]) : 0, gate, slope, scale));
      }
    }
  }
}
