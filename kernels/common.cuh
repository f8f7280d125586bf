// What the operators share: packs of elements that move as one access, conversions, and sums over threads.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <class A, class B>
constexpr bool is_same = false;
template <class T>
constexpr bool is_same<T, T> = true;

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

__device__ constexpr int ceil_div(int count, int step) { return (count + step - 1) / step; }

/// For a block of one or two dimensions.
__device__ __forceinline__ int thread_in_block() { return threadIdx.y * blockDim.x + threadIdx.x; }
__device__ __forceinline__ int threads_in_block() { return blockDim.x * blockDim.y; }

/// Where something lies in shared memory, as PTX instructions take it.
__device__ __forceinline__ unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

/// `N` elements that move as one access, or as several of 16 bytes.
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
  T at[N];
};

// A pack moves as whole words, which keeps the compiler from taking it apart into elements.
template <int kBytes>
struct Words {
  using type = Pack<unsigned, kBytes / 4>;
};
template <>
struct Words<2> {
  using type = unsigned short;
};
template <>
struct Words<1> {
  using type = unsigned char;
};

template <class To, class From>
__device__ __forceinline__ To bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// Zeros unless `is_there`.
template <int N, class T>
__device__ __forceinline__ Pack<T, N> load_pack(const T* from, bool is_there = true) {
  using Moved = typename Words<sizeof(T) * N>::type;
  Moved words{};
  if (is_there) words = *reinterpret_cast<const Moved*>(from);
  return bits_as<Pack<T, N>>(words);
}

template <int N, class T>
__device__ __forceinline__ void store_pack(T* to, const Pack<T, N>& pack) {
  using Moved = typename Words<sizeof(T) * N>::type;
  *reinterpret_cast<Moved*>(to) = bits_as<Moved>(pack);
}

/// Two floats as 16-bit ones in a word, the first in its low half.
template <class T>
__device__ __forceinline__ unsigned narrow_pair(float low, float high) {
  if constexpr (is_same<T, __half>) return bits_as<unsigned>(__floats2half2_rn(low, high));
  return bits_as<unsigned>(__floats2bfloat162_rn(low, high));
}

template <class T>
__device__ __forceinline__ float2 widen_pair(unsigned pair) {
  if constexpr (is_same<T, __half>) return __half22float2(bits_as<__half2>(pair));
  return {__uint_as_float(pair << 16), __uint_as_float(pair & 0xffff0000)};
}

/// Each element converted, with one rounding to the nearest. One of the two types is that of arithmetic.
template <class To, class From, int N>
__device__ __forceinline__ Pack<To, N> convert(const Pack<From, N>& from) {
  if constexpr (N % 2 == 0 && sizeof(To) == 2 && is_same<From, float>) {
    Pack<unsigned, N / 2> pairs;
#pragma unroll
    for (int i = 0; i < N / 2; ++i) pairs.at[i] = narrow_pair<To>(from.at[2 * i], from.at[2 * i + 1]);
    return bits_as<Pack<To, N>>(pairs);
  } else if constexpr (N % 2 == 0 && sizeof(From) == 2 && is_same<To, float>) {
    const auto pairs = bits_as<Pack<unsigned, N / 2>>(from);
    Pack<float2, N / 2> wide;
#pragma unroll
    for (int i = 0; i < N / 2; ++i) wide.at[i] = widen_pair<From>(pairs.at[i]);
    return bits_as<Pack<To, N>>(wide);
  } else {
    Pack<To, N> to;
#pragma unroll
    for (int i = 0; i < N; ++i) to.at[i] = static_cast<To>(from.at[i]);
    return to;
  }
}

/// The sum over each group of `kLanes` neighbouring lanes, in all of them. The whole warp must call it.
template <int kLanes = 32, class T>
__device__ __forceinline__ T lane_sum(T value) {
#pragma unroll
  for (int step = kLanes / 2; step > 0; step /= 2) value += __shfl_xor_sync(~0U, value, step);
  return value;
}

template <int kLanes = 32, class T>
__device__ __forceinline__ T lane_max(T value) {
#pragma unroll
  for (int step = kLanes / 2; step > 0; step /= 2) value = max(value, __shfl_xor_sync(~0U, value, step));
  return value;
}

/// Starts to bring the line at `address` into the L2 cache.
__device__ __forceinline__ void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/// The same for the whole packs of 16 bytes in a range, with one instruction. Before sm_90 it does nothing.
__device__ __forceinline__ void prefetch_range(const void* begin, const void* end) {
#if __CUDA_ARCH__ >= 900
  const size_t from = (reinterpret_cast<size_t>(begin) + 15) / 16 * 16, to = reinterpret_cast<size_t>(end) / 16 * 16;
  const unsigned bytes = to - from;
  if (from < to) asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(bytes));
#endif
}

/// Lets Hopper's tensor cores and bulk copies see what ordinary stores and copies have put in shared memory.
__device__ __forceinline__ void publish_copies() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

/// For a kernel that is launched with `pdl`: waits until all that the kernel ahead of it wrote can be read.
__device__ __forceinline__ void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Lets a kernel that is launched with `pdl` after this one take its place on the device as soon as there is room.
__device__ __forceinline__ void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}
