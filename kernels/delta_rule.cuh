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

  __device__ __forceinline__ float operator[](long long i) const {
    if (type == single) return static_cast<const float*>(data)[i];
    return type == half ? static_cast<float>(static_cast<const __half*>(data)[i])
                        : static_cast<float>(static_cast<const __nv_bfloat16*>(data)[i]);
  }
};

/// Sequences that lie end to end: by their cumulative lengths, or with none all of one length.
struct Sequences {
  const int* starts;
  int count, tokens;

  /// Clamped, so that a wrong table reaches no memory outside the tensors.
  __device__ __forceinline__ int start(int sequence) const {
    return starts == nullptr ? sequence * (tokens / count) : min(max(starts[sequence], 0), tokens);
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
  int key_heads, value_heads;
  /// Of a state, in elements: 128 and 1 where it is [key][value], and 1 and 128 where it is [value][key].
  int key_stride, value_stride;
  float scale;
  bool gate_is_exp;

  __device__ int key_head(int value_head) const { return value_head / (value_heads / key_heads); }

  __device__ long long state_place(int sequence, int head, int key, int value) const {
    return (static_cast<long long>(sequence) * value_heads + head) * kSize * kSize + key * key_stride +
           value * value_stride;
  }
};
