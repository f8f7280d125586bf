// StyleGAN2's fused bias and activation: with u = input + bias, output = scale * (gate > 0 ? u : slope * u).
//
// The tensors are dense and laid out alike, so each is one flat array, in which the bias index is (i / inner) %
// channels. The work is one pass over memory, in packs of 16 bytes. All that a backward needs is which slope each
// element took, so that is kept as signs: bit i % 8 of byte i / 8.
#include "common.cuh"
#include "divisor.cuh"

/// How the bias lies along a pack.
enum class Bias { none, uniform, contiguous, scattered };

/// What decides between the two slopes.
enum class Gate { self, refer, signs, zero_output };

template <class Index>
struct BiasIndex {
  Divisor<Index> inner, channels;
};

template <class T, int N, Bias kBias, class Index>
__device__ __forceinline__ Pack<arithmetic_t<T>, N> bias_at(const T* __restrict__ bias, Index i,
                                                            const BiasIndex<Index>& index) {
  using A = arithmetic_t<T>;
  const auto& [inner, channels] = index;
  if constexpr (kBias == Bias::contiguous) return convert<A>(load_pack<N>(bias + channels.remainder(i)));
  Pack<A, N> pack{};
  if constexpr (kBias != Bias::none) {
    Index place = inner.remainder(i);
    Index channel = channels.remainder(inner.quotient(i));
#pragma unroll
    for (int j = 0; j < N; ++j) {
      pack.at[j] = static_cast<A>(bias[channel]);
      if (kBias == Bias::uniform || ++place < inner.value) continue;
      place = 0;
      channel = channel + 1 == channels.value ? 0 : channel + 1;
    }
  }
  return pack;
}

/// Activates the `N` elements from `i` on, and returns their signs.
template <class T, int N, Bias kBias, Gate kGate, class Index>
__device__ __forceinline__ unsigned activate(T* output, const T* input, const T* __restrict__ bias, const void* refer,
                                             Index i, const BiasIndex<Index>& index, float slope, float scale) {
  using A = arithmetic_t<T>;
  const Pack<T, N> loaded = load_pack<N>(input + i),
                   gates = load_pack<N>(static_cast<const T*>(refer) + i, kGate == Gate::refer && refer != nullptr);
  const unsigned given = kGate == Gate::signs ? static_cast<const unsigned char*>(refer)[i / 8] >> i % 8 : 0;
  Pack<A, N> values = bias_at<T, N, kBias>(bias, i, index);
  const Pack<A, N> inputs = convert<A>(loaded), references = convert<A>(gates);
  unsigned signs = 0;
#pragma unroll
  for (int j = 0; j < N; ++j) {
    const A u = inputs.at[j] + values.at[j];
    const bool is_positive = kGate == Gate::signs ? given >> j & 1 : (kGate == Gate::self ? u : references.at[j]) > 0;
    values.at[j] = kGate == Gate::zero_output ? 0 : (is_positive ? u : u * slope) * scale;
    if (is_positive) signs |= 1 << j;
  }
  store_pack(output + i, convert<T>(values));
  return signs;
}

/// A thread takes one pack of `N` elements. `refer` may be null, and then counts as 0; so may `signs`.
template <class T, int N, Bias kBias, Gate kGate, class Index>
__global__ void bias_act(T* output, unsigned char* signs, const T* input, const T* __restrict__ bias, const void* refer,
                         Index count, BiasIndex<Index> index, float slope, float scale) {
  const Index i = (static_cast<Index>(blockIdx.x) * blockDim.x + threadIdx.x) * N;
  unsigned bits = 0;
  if (i + N <= count) {
    bits = activate<T, N, kBias, kGate>(output, input, bias, refer, i, index, slope, scale);
  } else if constexpr (N > 1 && (kBias == Bias::none || kBias == Bias::scattered)) {
    // The other layouts of the bias leave no part of a pack over.
#pragma unroll 1
    for (Index j = i; j < count; ++j)
      bits |= activate<T, 1, kBias, kGate>(output, input, bias, refer, j, index, slope, scale) << (j - i);
  }
  if (signs == nullptr) return;
  bits <<= i % 8;
  bits = lane_sum<8 / N>(bits);
  if (i % 8 == 0 && i < count) signs[i / 8] = bits;
}
