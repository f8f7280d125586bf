// A strip of upfirdn2d: tiles of one plane, one below the other, whose inputs and results are in shared memory.
//
// The rows lie end to end there, with no padding. So a tile reads beyond the ends of its rows and masks what it finds,
// and reads a row of the padding from an array of zeros.
#pragma once

#include "upfirdn2d_convolve.cuh"

template <class Element>
struct Strip {
  /// The column and the row of the next input, and where it would lie if it were inside the plane.
  int x, y;
  const Element* inputs;
  /// The next row of results, and how many columns and rows of results are still inside the plane.
  Element* results;
  int columns, rows;
  /// The plane's height, or 0 for a strip that only fills up a warp.
  int input_rows;

  __device__ __forceinline__ const Element* next_inputs(const Extents& extents, const Element* zeros) {
    const Element* const row = static_cast<unsigned>(y) < input_rows ? inputs : zeros;
    inputs += extents.width;
    ++y;
    return row;
  }

  /// All ones if the input `column` is inside the plane, and otherwise zero. With a comparison in place of the sign
  /// bits, the compiler would compare again for each row.
  __device__ __forceinline__ unsigned mask(int column, const Extents& extents) const {
    return ~(x + column) >> 31 & (x + column - extents.width) >> 31;
  }
};

/// Walks down `height` rows of outputs. `take(inputs)` reads the next row of inputs, `add(outputs, inputs, tap)` adds
/// its product with a row of the filter, and `store(outputs)` takes the next row of results.
///
/// The rows of inputs pass through a ring of registers. A tile is so high that the ring turns once for each.
template <class Y, class Inputs, class Outputs, class Take, class Add, class Store>
__device__ __forceinline__ void walk_down(int height, Take take, Add add, Store store) {
  constexpr int kSharedWithNextTile = Y::kInputs - Y::kStep;
  static_assert(Y::kFirst == 0 && kSharedWithNextTile >= 0 && Y::last_input(0) < Y::kStep);
  Inputs ring[Y::kStep];
#pragma unroll
  for (int row = 0; row < kSharedWithNextTile; ++row) take(ring[row]);
#pragma unroll 1
  for (;;) {
#pragma unroll
    for (int out_row = 0; out_row < Y::kOutputs; ++out_row) {
      const int taken = out_row == 0 ? kSharedWithNextTile : Y::last_input(out_row - 1) + 1;
      Outputs outputs = {};
#pragma unroll
      for (int row = 0; row < Y::kInputs; ++row) {
        if (row >= taken && row <= Y::last_input(out_row)) take(ring[row % Y::kStep]);
        if (Y::is_tap(Y::tap(row, out_row))) add(outputs, ring[row % Y::kStep], Y::tap(row, out_row));
      }
      store(outputs);
      if (--height == 0) return;
    }
  }
}

/// One thread computes a strip. With a large filter, a strip is one tile.
template <class T>
class ThreadStrip {
  using Element = typename T::Element;
  using Inputs = typename T::Inputs;
  using Outputs = typename T::Outputs;

 public:
  __device__ __forceinline__ ThreadStrip(const Strip<Element>& strip, const Extents& extents, const Element* zeros)
      : strip_(strip), extents_(extents), zeros_(zeros) {
#pragma unroll
    for (int i = 0; i < T::X::kInputs; ++i) masks_[i] = strip.mask(i, extents);
  }

  __device__ __forceinline__ void compute(const Filter<T>& filter) {
    if (strip_.rows == 0) return;
    if constexpr (T::kHasSmallFilter) {
      walk_down<typename T::Y, Inputs, Outputs>(
          strip_.rows, [&](Inputs& inputs) { take(0, inputs); },
          [&](Outputs& outputs, const Inputs& inputs, int tap) { add_row<T>(outputs, inputs, filter.row(tap)); },
          [&](const Outputs& outputs) { store(outputs); });
    } else {
      convolve(filter, *this, [&](int row, const Outputs& outputs) {
        if (row < strip_.rows) store(outputs);
      });
    }
  }

  __device__ __forceinline__ void take(int /*row*/, Inputs& inputs) {
    const Element* const row = strip_.next_inputs(extents_, zeros_);
#pragma unroll
    for (int i = 0; i < T::X::kInputs; ++i) inputs[i][0] = masked(row[i], masks_[i]);
  }

 private:
  __device__ __forceinline__ static float masked(Element value, unsigned mask) {
    if constexpr (sizeof(Element) == 2) {
      return widen_pair<Element>(bits_as<unsigned short>(value) & mask).x;
    } else {
      return __uint_as_float(__float_as_uint(value) & mask);
    }
  }

  __device__ __forceinline__ void store(const Outputs& outputs) {
#pragma unroll
    for (int i = 0; i < T::X::kOutputs; ++i) {
      const auto rounded = static_cast<Element>(outputs[i]);
      if (i == 0 || i < strip_.columns) strip_.results[i] = rounded;
    }
    strip_.results += extents_.out_width;
  }

  Strip<Element> strip_;
  const Extents& extents_;
  const Element* zeros_;
  unsigned masks_[T::X::kInputs];
};
