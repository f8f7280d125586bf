// Computes an upfirdn2d tile, from the top row of its inputs down.
//
// The inputs come from a reader, whose `take(row, inputs)` gives their rows in order.
#pragma once

#include "upfirdn2d.cuh"

/// Adds a row of inputs, times a row of the filter, to a row of outputs.
template <class T>
__device__ __forceinline__ void add_row(typename T::Outputs& outputs, const typename T::Inputs& inputs,
                                        const typename Filter<T>::Row& weights) {
#pragma unroll
  for (int column = 0; column < T::X::kInputs; ++column) {
#pragma unroll
    for (int i = 0; i < T::X::kOutputs * T::kChannels; ++i) {
      const int tap = T::X::tap(T::X::kFirst + column, i / T::kChannels);
      if (T::X::is_tap(tap)) outputs[i] += weights.at[tap] * inputs[column][i % T::kChannels];
    }
  }
}

/// Takes the next `row` of inputs, and adds it to each row of outputs that it reaches, from `kBegin` to before `kEnd`.
template <int kBegin, int kEnd, class T, class Reader>
__device__ __forceinline__ void add_input_row(typename T::Outputs* outputs, int row, const Filter<T>& filter,
                                              Reader& reader) {
  typename T::Inputs inputs;
  reader.take(row, inputs);
#pragma unroll
  for (int out_row = kBegin; out_row < kEnd; ++out_row) {
    const int tap = T::Y::tap(row, out_row);
    if (T::Y::is_tap(tap)) add_row<T>(outputs[out_row], inputs, filter.row(tap));
  }
}

/// The rows of inputs from `kRow` on. A row of outputs is stored as soon as it is complete, which frees its registers.
/// This recursion is a loop that is sure to be unrolled: `#pragma unroll` gives up on a tall tile.
template <int kRow, class T, class Reader, class Store>
__device__ __forceinline__ void convolve_from(typename T::Outputs* outputs, const Filter<T>& filter, Reader& reader,
                                              Store& store) {
  constexpr int kBegin = T::Y::first_output(kRow), kComplete = T::Y::first_output(kRow + 1);
  add_input_row<kBegin, T::Y::started_outputs(kRow)>(outputs, kRow, filter, reader);
#pragma unroll
  for (int out_row = kBegin; out_row < kComplete; ++out_row) store(out_row, outputs[out_row]);
  if constexpr (kRow < T::Y::kLast) convolve_from<kRow + 1>(outputs, filter, reader, store);
}

/// `store(row, outputs)` takes the rows of the result, in order.
template <class T, class Reader, class Store>
__device__ __forceinline__ void convolve(const Filter<T>& filter, Reader reader, Store store) {
  typename T::Outputs outputs[T::Y::kOutputs] = {};
  if constexpr (T::kHasSmallFilter) {
    convolve_from<T::Y::kFirst>(outputs, filter, reader, store);
  } else {
    // Unrolled, this would outgrow the cache of instructions.
#pragma unroll 1
    for (int row = T::Y::kFirst; row <= T::Y::kLast; ++row)
      add_input_row<0, T::Y::kOutputs>(outputs, row, filter, reader);
#pragma unroll
    for (int out_row = 0; out_row < T::Y::kOutputs; ++out_row) store(out_row, outputs[out_row]);
  }
}
