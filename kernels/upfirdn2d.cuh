// Upsample by inserting zeros, pad, convolve, and downsample, on [major][height][width][minor]: one thread's tile.
//
// With 16 taps for 4 bytes moved, instructions bound this as much as memory does. So a thread computes a tile of
// outputs in registers, and all of the geometry is known at compile time: each input is loaded and converted once for
// the tile, and no multiplication by an inserted zero is left. Neighbouring tiles overlap only in the caches.
#pragma once

#include "common.cuh"

struct Extents {
  int height, width, minor, out_height, out_width;
  /// The whole inputs in the pads before the first, beyond those that an `Axis` knows of.
  int shift_x, shift_y;
};

/// The work along the rows or the columns. `pad` is that before the first input.
struct Direction {
  int taps, up, down, pad;
};

/// The output at index `i`, for any filter and any factors. It is slow.
template <class Element, class Tap>
__device__ __forceinline__ Element output_at(long long i, const Element* input, const Tap* taps, const Extents& extents,
                                             const Direction& across, const Direction& down) {
  using A = arithmetic_t<Element>;
  const long long pixel = i / extents.minor, line = pixel / extents.out_width;
  const long long left = pixel % extents.out_width * across.down - across.pad;
  const long long top = line % extents.out_height * down.down - down.pad;
  const auto first_input = [](long long start, int up) { return start <= 0 ? 0 : (start + up - 1) / up; };
  input += line / extents.out_height * extents.height * extents.width * extents.minor + i % extents.minor;
  A sum = 0;
#pragma unroll 1
  for (long long y = first_input(top, down.up); y < extents.height && y * down.up - top < down.taps; ++y) {
    const Tap* const tap_row = taps + (down.taps - 1 - (y * down.up - top)) * across.taps;
#pragma unroll 1
    for (long long x = first_input(left, across.up); x < extents.width && x * across.up - left < across.taps; ++x) {
      const Tap tap = tap_row[across.taps - 1 - (x * across.up - left)];
      sum += static_cast<A>(tap) * static_cast<A>(input[(y * extents.width + x) * extents.minor]);
    }
  }
  return static_cast<Element>(sum);
}

/// A direction that is known at compile time. The padding before the first input is `kPad`, and a shift more at run
/// time.
template <int kTapCount, int kUp, int kDown, int kPad, int kOutputCount>
struct Axis {
  static constexpr int kTaps = kTapCount, kOutputs = kOutputCount;
  /// The inputs that go with a multiple of `kUp` outputs.
  __device__ static constexpr int step(int outputs) { return outputs * kDown / kUp; }
  /// The inputs that a tile advances by, and the first that it reads, counted from there.
  static constexpr int kStep = step(kOutputs), kFirst = -(kPad / kUp);

  /// The whole direction, for code that takes it at run time.
  __device__ static Direction direction(int shift) { return {kTaps, kUp, kDown, kPad + shift * kUp}; }

  /// The last input that an output reads.
  __device__ static constexpr int last_input(int output) {
    const int reach = output * kDown + kTaps - 1 - kPad % kUp;
    return kFirst + (reach < 0 ? 0 : reach / kUp);
  }
  static constexpr int kLast = last_input(kOutputs - 1), kInputs = kLast - kFirst + 1;

  /// The first output that reads an input or a later one, and the count of those that read it or an earlier one.
  __device__ static constexpr int first_output(int input) {
    int output = 0;
    while (output < kOutputs && last_input(output) < input) ++output;
    return output;
  }
  __device__ static constexpr int started_outputs(int input) {
    const int count = (input * kUp + kPad) / kDown + 1;
    return count < kOutputs ? count : kOutputs;
  }

  /// The tap that joins an input to an output, if it `is_tap`.
  __device__ static constexpr int tap(int input, int output) {
    return kTaps - 1 - (input * kUp + kPad - output * kDown);
  }
  __device__ static constexpr bool is_tap(int tap) { return tap >= 0 && tap < kTaps; }
};

/// A thread's tile. In a plane, the minor dimension is 1 long, and inputs move in packs of `kPackSize` along the rows.
/// Otherwise the tile has `kPackSize` channels. A filter that `kIsSmall` is held in registers.
template <class ElementType, class XAxis, class YAxis, bool kIsPlane, int kPackSize, bool kIsSmall>
struct FilterTile {
  using Element = ElementType;
  using Real = arithmetic_t<Element>;
  using X = XAxis;
  using Y = YAxis;
  static constexpr bool kIsPlanar = kIsPlane, kHasSmallFilter = kIsSmall;
  static constexpr int kChannels = kIsPlane ? 1 : kPackSize, kInputPack = kIsPlane ? kPackSize : 1;
  using Inputs = Real[X::kInputs][kChannels];
  using Outputs = Real[X::kOutputs * kChannels];

  /// Its place, in tiles.
  int image, down, across, first_channel;
};

/// The taps, in registers or in shared memory.
template <class T>
class Filter {
 public:
  using Row = Pack<typename T::Real, ceil_div(T::X::kTaps, 4) * 4>;

  /// The whole block must make it.
  template <class Tap>
  __device__ __forceinline__ explicit Filter(const Tap* taps) {
    constexpr int kWidth = T::X::kTaps, kCount = T::Y::kTaps * kWidth;
    if constexpr (T::kHasSmallFilter) {
#pragma unroll
      for (int i = 0; i < kCount; ++i) own_rows_[i / kWidth].at[i % kWidth] = static_cast<typename T::Real>(taps[i]);
    } else {
      for (int i = thread_in_block(); i < kCount; i += threads_in_block())
        shared_rows()[i / kWidth].at[i % kWidth] = static_cast<typename T::Real>(taps[i]);
      __syncthreads();
    }
  }

  __device__ __forceinline__ Row row(int tap) const {
    if constexpr (T::kHasSmallFilter) {
      return own_rows_[tap];
    } else {
      return shared_rows()[tap];
    }
  }

 private:
  __device__ __forceinline__ static Row* shared_rows() {
    __shared__ Row rows[T::Y::kTaps];
    return rows;
  }

  Row own_rows_[T::kHasSmallFilter ? T::Y::kTaps : 1];
};
