// What the kernels of the gated delta rule share. For each token, with a state S of 128 keys by 128 values:
//
//   u = beta * (v - r * S^T k)        S = r * S + k u^T        o = scale * S^T q
#pragma once

#include "common.cuh"

constexpr int kSize = 128;

/// An array of halves, bfloat16s or floats that is read too seldom to be worth a variant for each.
struct Reals {
  enum Type { half, bfloat16, single };
  const void* data;
  Type type;

  /// Calls `read` with a pointer of the right type. Loads within one call are in flight together.
  template <class Read>
  __device__ __forceinline__ auto visit(Read read) const {
    if (type == single) return read(static_cast<const float*>(data));
    if (type == half) return read(static_cast<const __half*>(data));
    return read(static_cast<const __nv_bfloat16*>(data));
  }

  /// A number as it is stored. Unlike a conversion, this does not wait for the load.
  __device__ __forceinline__ unsigned bits(long long i) const {
    return type == single ? static_cast<const unsigned*>(data)[i] : static_cast<const unsigned short*>(data)[i];
  }

  __device__ __forceinline__ float value_of(unsigned bits) const {
    if (type == single) return __uint_as_float(bits);
    return type == half ? widen_pair<__half>(bits).x : widen_pair<__nv_bfloat16>(bits).x;
  }

  __device__ __forceinline__ float operator[](long long i) const { return value_of(bits(i)); }
};

/// Sequences that lie end to end: by their cumulative lengths, or with none all of one length.
struct Sequences {
  const int* starts;
  /// `length` counts only if there is no table.
  int count, tokens, length;

  /// Clamped, so that a wrong table reaches no memory outside the tensors.
  __device__ __forceinline__ int start(int sequence) const {
    return starts == nullptr ? sequence * length : min(max(starts[sequence], 0), tokens);
  }
};

/// q and k are [tokens][key heads][128], v and out [tokens][value heads][128], and g and beta [tokens][value heads].
template <class T>
struct Prefill {
  T* out;
  const T *q, *k, *v;
  Reals g, beta, initial_state;
  float* final_state;
  Sequences sequences;
  /// `group` is the value heads of each key head.
  int key_heads, value_heads, group;
  /// Sequences of this many tokens or more take the chunked form, and the others the recurrent one.
  int shortest_chunked;
  float scale;
  bool gate_is_exp;
  /// Whether a state is [value][key], or else [key][value].
  bool is_value_major;

  __device__ int key_head(int value_head) const { return static_cast<unsigned>(value_head) / group; }

  __device__ bool is_chunked(int sequence) const {
    return sequences.start(sequence + 1) - sequences.start(sequence) >= shortest_chunked;
  }

  __device__ long long state_start(int sequence, int head) const {
    return (static_cast<long long>(sequence) * value_heads + head) * kSize * kSize;
  }
};

// Each form keeps a state in registers in its own way. Its `for_each_pack(matrix, is_value_major, move)` calls
// `move(pack, address, element)` for each of a thread's packs, where `element(n)` is the register of the pack's `n`th.

template <class State, class Element>
__device__ __forceinline__ void load_state(State& state, const Element* matrix, bool is_value_major) {
  state.for_each_pack(matrix, is_value_major, [](auto pack, const Element* from, auto element) {
    constexpr int kPack = sizeof pack / sizeof(float);
    pack = convert<float>(load_pack<kPack>(from));
#pragma unroll
    for (int n = 0; n < kPack; ++n) element(n) = pack.at[n];
  });
}

template <class State>
__device__ __forceinline__ void store_state(State& state, float* matrix, bool is_value_major) {
  state.for_each_pack(matrix, is_value_major, [](auto pack, float* to, auto element) {
#pragma unroll
    for (int n = 0; n < sizeof pack / sizeof(float); ++n) pack.at[n] = element(n);
    store_pack(to, pack);
  });
}

/// Leaves `state` as it is if the call has no initial state.
template <class State, class T>
__device__ __forceinline__ void load_initial_state(State& state, const Prefill<T>& call, int sequence, int head) {
  if (call.initial_state.data == nullptr) return;
  call.initial_state.visit(
      [&](const auto* states) { load_state(state, states + call.state_start(sequence, head), call.is_value_major); });
}

template <class State, class T>
__device__ __forceinline__ void store_final_state(State& state, const Prefill<T>& call, int sequence, int head) {
  if (call.final_state != nullptr)
    store_state(state, call.final_state + call.state_start(sequence, head), call.is_value_major);
}
