// StyleGAN2's fused bias and activation: with u = input + bias, output = scale * (gate > 0 ? u : slope * u).
//
// The tensors are dense and laid out alike, so each is one flat array, in which the bias index is (i / inner) %
// channels. The work is one pass over memory, in packs of 16 bytes.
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

template <Gate kGate, class A>
__device__ __forceinline__ A activate(A u, A reference, A slope, A scale) {
  if (kGate == Gate::zero_output) return 0;
  return ((kGate == Gate::self ? u : reference) > 0 ? u : u * slope) * scale;
}

/// A thread takes one pack of `N` elements. `refer` may be null, and then counts as 0.
template <class T, int N, Bias kBias, Gate kGate, class Index>
__global__ void bias_act(T* output, const T* input, const T* __restrict__ bias, const T* refer, Index count,
                         Index inner, Index channels, float slope, float scale) {
  using A = arithmetic_t<T>;
  const Index i = (static_cast<Index>(blockIdx.x) * blockDim.x + threadIdx.x) * N;
  const bool has_reference = kGate == Gate::refer && refer != nullptr;
  if (i + N <= count) {
    const Pack<T, N> loaded = load_pack<N>(input + i), gates = load_pack<N>(refer + i, has_reference);
    Pack<A, N> values = bias_at<T, N, kBias>(bias, i, inner, channels);
    const Pack<A, N> inputs = convert<A>(loaded), references = convert<A>(gates);
#pragma unroll
    for (int j = 0; j < N; ++j)
      values.at[j] = activate<kGate, A>(inputs.at[j] + values.at[j], references.at[j], slope, scale);
    store_pack(output + i, convert<T>(values));
  } else if constexpr (N > 1 && (kBias == Bias::none || kBias == Bias::scattered)) {
    // The other layouts of the bias leave no part of a pack over.
#pragma unroll 1
    for (Index j = i; j < count; ++j) {
      const A u = static_cast<A>(input[j]) + bias_at<T, 1, kBias>(bias, j, inner, channels).at[0];
      output[j] = static_cast<T>(activate<kGate, A>(u, has_reference ? static_cast<A>(refer[j]) : 0, slope, scale));
    }
  }
}
