// What the operators share: 16-byte packs of elements, and conversions to and from the type that they compute in.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <class T>
struct Arithmetic {
  using type = float;
};
template <>
struct Arithmetic<double> {
  using type = double;
};

/// The type that elements of `T` are computed in.
template <class T>
using arithmetic_t = typename Arithmetic<T>::type;

/// `N` elements that move as one access, or as several of 16 bytes.
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
  T at[N];
};

template <int N, class T>
__device__ __forceinline__ Pack<T, N> load_pack(const T* from) {
  return *reinterpret_cast<const Pack<T, N>*>(from);
}

template <int N, class T>
__device__ __forceinline__ void store_pack(T* to, const Pack<T, N>& pack) {
  *reinterpret_cast<Pack<T, N>*>(to) = pack;
}

/// Each element converted, with one rounding to the nearest.
template <class To, class From, int N>
__device__ __forceinline__ Pack<To, N> convert(const Pack<From, N>& from) {
  Pack<To, N> to;
#pragma unroll
  for (int i = 0; i < N; ++i) to.at[i] = static_cast<To>(from.at[i]);
  return to;
}
