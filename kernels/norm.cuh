// What the forward and the backward of LayerNorm and RMSNorm share. docs/operators.md has the formulas.
#pragma once

#include "common.cuh"

/// What a variant does, as bits. src/ops/norm_variant.hpp has the same list.
enum Feature : unsigned {
  kRms = 1,
  kResidual = 2,
  kDropout = 4,
  kColumnScale = 8,
  kSubsets = 16,
  kSecondInput = 32,
  kSecondOutput = 64,
  /// The forward stores x; the backward is given a gradient for it.
  kPrenorm = 128,
};

/// A row of `kWidth` is dealt out in packs of `kPack` to `kThreads` threads, of which a block has `kRows` groups.
/// `Input` is the type of x0, x1 and z; `Residual` that of the residual and x; `Weight` that of gamma, beta and
/// colscale.
template <class InputType, class ResidualType, class WeightType, int kColumns, int kPackSize, int kRowThreads,
          int kBlockRows, unsigned kFeatures>
struct Norm {
  using Input = InputType;
  using Residual = ResidualType;
  using Weight = WeightType;
  static constexpr int kWidth = kColumns, kPack = kPackSize, kThreads = kRowThreads, kRows = kBlockRows;
  using Values = Pack<float, kPack>;

  __device__ static constexpr bool has(Feature feature) { return (kFeatures & feature) != 0; }

  template <class T>
  __device__ __forceinline__ static Values load(const T* from) {
    return convert<float>(load_pack<kPack>(from));
  }

  template <class T>
  __device__ __forceinline__ static void store(T* to, const Values& values) {
    store_pack(to, convert<T>(values));
  }

  /// The sums over a row's lanes in one warp.
  __device__ __forceinline__ static float2 warp_sum(float2 value) {
    constexpr int kLanes = kThreads < 32 ? kThreads : 32;
    return {lane_sum<kLanes>(value.x), lane_sum<kLanes>(value.y)};
  }

  /// Whether a row that shares this one's shuffles or barriers says so. The whole block must call it.
  __device__ __forceinline__ static bool any_row(bool says_so) {
    if constexpr (kRows == 1) return says_so;
    return kThreads <= 32 ? __any_sync(~0U, says_so) : __syncthreads_or(says_so);
  }

  /// The sums over a row's threads, in all of them. The whole block must call it, and two calls in a row must differ in
  /// `turn`, since one barrier cannot keep a fast warp from overwriting what a slow one still reads.
  __device__ __forceinline__ static float2 row_sum(float2 value, int turn) {
    constexpr int kWarps = kThreads / 32;
    value = warp_sum(value);
    if constexpr (kWarps > 1) {
      alignas(16) __shared__ float2 warp_sums[2][kRows][kWarps];
      if (threadIdx.x % 32 == 0) warp_sums[turn][threadIdx.y][threadIdx.x / 32] = value;
      __syncthreads();
      if constexpr (kWarps > 16) {
        value = threadIdx.x % 32 < kWarps ? warp_sums[turn][threadIdx.y][threadIdx.x % 32] : float2{};
        return {lane_sum(value.x), lane_sum(value.y)};
      }
      value = {};
#pragma unroll
      for (int warp = 0; warp < kWarps; ++warp)
        value = {value.x + warp_sums[turn][threadIdx.y][warp].x, value.y + warp_sums[turn][threadIdx.y][warp].y};
    }
    return value;
  }
};

/// What decides which rows of x0 and z a row of x goes with, and what x0 is multiplied by.
template <class Input>
struct RowMap {
  long long rows;
  /// 1 / (1 - p), times `rowscale_const` with subsets.
  float scale;
  const Input* rowscale;
  /// Counted from 1, with 0 for none.
  const int *x0_subset, *z_subset;
  long long x0_rows, z_rows;
};

/// A row's place in x0 and in z, in elements; negative for none.
struct Row {
  long long x0, z;
  float scale;

  template <class N>
  __device__ __forceinline__ static Row of(const RowMap<typename N::Input>& map, long long row) {
    if constexpr (N::has(kSubsets)) {
      const long long x0 = map.x0_subset[row], z = map.z_subset[row];
      return {x0 <= map.x0_rows ? (x0 - 1) * N::kWidth : -1, z <= map.z_rows ? (z - 1) * N::kWidth : -1, map.scale};
    }
    return {row * N::kWidth, row * N::kWidth,
            map.rowscale != nullptr ? map.scale * static_cast<float>(map.rowscale[row]) : map.scale};
  }
};
