// Strips of upfirdn2d on tensor cores, for 16-bit elements. With 16 taps for 4 bytes moved, ordinary multiplications
// would take longer than the memory does.
//
// A warp computes 16 strips that are up to 8 outputs and 16 inputs wide. One row of inputs from each strip makes a
// matrix of 16 by 16. One row of the filter makes a matrix of 16 inputs by 8 outputs, which has the tap that joins the
// two, or else zero. Their product is that filter row's share of a row of outputs in each strip.
//
// A lane works on the strips lane / 4 and 8 further on. It holds their inputs lane % 4, and 4, 8 and 12 further on, and
// gets their outputs 2 * (lane % 4) and the next.
//
// Zero times an infinity is NaN, so an input that is not finite spoils its whole row of the strip. The caller must then
// compute again each result that is not finite.
#pragma once

#include "mma.cuh"
#include "upfirdn2d_strip.cuh"

constexpr int kWarpStrips = 16;

/// The column of the strip that this lane holds in its `slot`, from 0 to 3.
__device__ __forceinline__ int input_column(int slot) { return threadIdx.x % 4 + 4 * slot; }

/// The rows of the filter as right operands. Taps of another type than the elements are split into two parts, which
/// together have twice an element's bits. For float16, they are first scaled by a power of two that suits its range.
template <class T, class Tap>
class FilterMatrices {
  using Element = typename T::Element;
  using X = typename T::X;
  static constexpr bool kIsSplit = !is_same<Tap, Element>;
  static constexpr int kRows = T::Y::kTaps, kParts = kIsSplit ? 2 : 1;

 public:
  /// Each part has its own accumulator, so that the products do not wait for each other.
  using Sums = float[kParts][4];

  /// The whole warp must make it.
  __device__ __forceinline__ explicit FilterMatrices(const Tap* taps) {
    const int output = threadIdx.x % 32 / 4;
    float values[kRows][4], largest = 0;
#pragma unroll
    for (int i = 0; i < 4 * kRows; ++i) {
      const int row = i / 4, slot = i % 4, tap = X::tap(input_column(slot), output);
      const bool is_used = 4 * slot < X::kInputs && X::is_tap(tap);
      values[row][slot] = is_used ? static_cast<float>(taps[row * X::kTaps + tap]) : 0;
      largest = max(largest, fabsf(values[row][slot]));
    }
    if constexpr (kIsSplit && is_same<Element, __half>) unit_ = unit_for(largest);
    // The reciprocal of a power of two.
    const float scale = __uint_as_float(2 * kBitsOfOne - __float_as_uint(unit_));
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      float2 low{values[row][0] * scale, values[row][1] * scale}, high{values[row][2] * scale, values[row][3] * scale};
#pragma unroll
      for (int part = 0; part < kParts; ++part) parts_[row][part] = {take_part(low), take_part(high)};
    }
  }

  __device__ __forceinline__ void add(Sums& sums, const Fragment& inputs, int row) const {
#pragma unroll
    for (int part = 0; part < kParts; ++part) multiply_add<Element>(sums[part], inputs, parts_[row][part]);
  }

  /// The result at the place `i` of an accumulator.
  __device__ __forceinline__ float result(const Sums& sums, int i) const {
    return (kIsSplit ? sums[0][i] + sums[kParts - 1][i] : sums[0][i]) * unit_;
  }

 private:
  static constexpr unsigned kBitsOfOne = 0x3f800000, kExponentBits = 0x7f800000;

  /// The power of two that goes at least 2^14 times, and less than 2^15, into the largest of all the lanes' taps.
  __device__ __forceinline__ static float unit_for(float largest) {
    const unsigned bits = __reduce_max_sync(~0U, __float_as_uint(max(largest, 0x1p-100f)));
    return __uint_as_float(bits & kExponentBits) * 0x1p-14f;
  }

  /// Rounds a pair, and leaves in it what the rounding has dropped.
  __device__ __forceinline__ static unsigned take_part(float2& pair) {
    const unsigned part = narrow_pair<Element>(pair.x, pair.y);
    const float2 taken = widen_pair<Element>(part);
    pair = {pair.x - taken.x, pair.y - taken.y};
    return part;
  }

  uint2 parts_[kRows][kParts];
  float unit_ = 1;
};

/// A lane's share of one strip.
template <class T>
class LaneStrip {
  using Element = typename T::Element;

 public:
  __device__ __forceinline__ LaneStrip(const Strip<Element>& strip, const Extents& extents, const Element* zeros)
      : strip_(strip), extents_(extents), zeros_(zeros) {
    strip_.inputs += input_column(0);
    strip_.results += first_output();
    const int columns = min(strip.columns, T::X::kOutputs) - first_output();
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      rows_[i] = i < columns ? strip.rows : 0;
      selectors_[i] = selector(2 * i, 0x10) | selector(2 * i + 1, 0x54) << 8;
    }
  }

  /// The lane's four slots of the next row of inputs, in pairs.
  __device__ __forceinline__ void take(unsigned& low, unsigned& high) {
    const auto* const row = reinterpret_cast<const unsigned short*>(strip_.next_inputs(extents_, zeros_));
    const auto load = [&](int slot) -> unsigned { return 4 * slot < T::X::kInputs ? row[4 * slot] : 0; };
    low = permuted(load(0), load(1), selectors_[0]);
    high = T::X::kInputs > 8 ? permuted(load(2), load(3), selectors_[1]) : 0;
  }

  /// Stores the lane's two results of `row`, which is the next.
  __device__ __forceinline__ void store(int row, float first, float second) {
    const auto pair = convert<Element>(Pack<float, 2>{first, second});
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      if (row < rows_[i]) strip_.results[i] = pair.at[i];
    }
    strip_.results += extents_.out_width;
  }

 private:
  __device__ __forceinline__ static int first_output() { return threadIdx.x % 4 * 2; }

  /// The 4 bytes of the 8 that the digits of `selector` name.
  __device__ __forceinline__ static unsigned permuted(unsigned low, unsigned high, unsigned selector) {
    asm("prmt.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(selector));
    return low;
  }

  /// Names the two `bytes` that hold a slot's input. For a column outside the plane or the tile, it names the upper two
  /// of the first word, which are zero.
  __device__ __forceinline__ unsigned selector(int slot, unsigned bytes) const {
    return input_column(slot) < T::X::kInputs && strip_.mask(input_column(slot), extents_) != 0 ? bytes : 0x32;
  }

  Strip<Element> strip_;
  const Extents& extents_;
  const Element* zeros_;
  /// For each of the lane's two columns of results, how many rows it stores.
  int rows_[2];
  unsigned selectors_[2];
};

/// The whole warp computes `height` rows of its strips. It returns whether this lane's results were all finite.
template <class T, class Tap>
__device__ __forceinline__ bool multiply_strips(const FilterMatrices<T, Tap>& filter, LaneStrip<T> upper,
                                                LaneStrip<T> lower, int height) {
  static_assert(T::X::kOutputs <= 8 && T::X::kInputs <= 16);
  using Sums = typename FilterMatrices<T, Tap>::Sums;
  int row = 0;
  float total = 0;
  const auto take = [&](Fragment& inputs) {
    upper.take(inputs.r[0], inputs.r[2]);
    lower.take(inputs.r[1], inputs.r[3]);
  };
  const auto add = [&](Sums& sums, const Fragment& inputs, int tap) { filter.add(sums, inputs, tap); };
  const auto store = [&](const Sums& sums) {
    const float4 results{filter.result(sums, 0), filter.result(sums, 1), filter.result(sums, 2),
                         filter.result(sums, 3)};
    upper.store(row, results.x, results.y);
    lower.store(row, results.z, results.w);
    total += (results.x + results.y) + (results.z + results.w);
    ++row;
  };
  walk_down<typename T::Y, Fragment, Sums>(height, take, add, store);
  return isfinite(total);
}
