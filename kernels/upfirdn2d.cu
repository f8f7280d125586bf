// Upsample by inserting zeros, pad, convolve, and downsample, on [major][height][width][minor].
//
// With 16 taps for 4 bytes moved, instructions bound this as much as memory does. So a thread computes a tile of
// outputs in registers, and all of the geometry is known at compile time: each input is loaded and converted once for
// the tile, and no multiplication by an inserted zero is left. Neighbouring tiles overlap only in the caches.
#include "common.cuh"

struct Extents {
  int height, width, minor, out_height, out_width;
};

/// One direction. The padding before the first input is `kPad`, and whole inputs more as a run-time shift.
template <int kTapCount, int kUp, int kDown, int kPad, int kOutputCount>
struct Axis {
  static constexpr int kTaps = kTapCount, kOutputs = kOutputCount;
  /// The inputs that a tile advances by, and the first and last that it reads, counted from there.
  static constexpr int kStep = kOutputs * kDown / kUp;
  static constexpr int kFirst = -(kPad / kUp),
                       kLast = ((kOutputs - 1) * kDown + kTaps - 1 - kPad + 64 * kUp) / kUp - 64;

  /// The tap that joins an input to an output; out of range if none does.
  __device__ static constexpr int tap(int input, int output) {
    return kTaps - 1 - (input * kUp + kPad - output * kDown);
  }
};

// Reads the inputs from `kFrom` on, in the largest packs that are aligned and of use. Outside the row they are 0.
template <class X, int kPack, int kChannels, int kFrom, class T, class A>
__device__ __forceinline__ void load_row(A (&values)[X::kLast - X::kFirst + 1][kChannels], const T* row, bool is_inside,
                                         int x, const Extents& extents) {
  if constexpr (kFrom <= X::kLast) {
    constexpr int kLeft = X::kLast - kFrom + 1;
    constexpr int kAligned = (kFrom | kPack) & -(kFrom | kPack), kUseful = kLeft > 4 ? 8 : kLeft > 2 ? 4 : kLeft;
    constexpr int kCount = kAligned < kUseful ? kAligned : kUseful;
    const auto wide = convert<A>(load_pack<kCount * kChannels>(
        row + kFrom * (kPack > 1 ? 1 : extents.minor), is_inside && static_cast<unsigned>(x + kFrom) < extents.width));
#pragma unroll
    for (int i = 0; i < (kCount < kLeft ? kCount : kLeft) * kChannels; ++i)
      values[kFrom - X::kFirst + i / kChannels][i % kChannels] = wide.at[i];
    load_row<X, kPack, kChannels, kFrom + kCount>(values, row, is_inside, x, extents);
  }
}

/// A thread has `kChannels` of the minor dimension. Where that is 1 long, it loads and stores packs along the width.
template <class T, class Tap, class X, class Y, int kChannels, int kInputPack, int kOutputPack>
__global__ void __launch_bounds__(128)
    upfirdn_tiled(T* __restrict__ output, const T* __restrict__ input, const Tap* __restrict__ taps, Extents extents,
                  int shift_x, int shift_y, unsigned tiles) {
  using A = arithmetic_t<T>;
  unsigned index = blockIdx.x * 128 + threadIdx.x;
  if (index >= tiles) return;
  const auto take = [&](unsigned count) {
    const unsigned part = index % count;
    index /= count;
    return static_cast<int>(part);
  };
  const int minor = kInputPack > 1 || kOutputPack > 1 ? 1 : extents.minor;
  const int channel = take(minor / kChannels) * kChannels;
  const int tile_x = take(ceil_div(extents.out_width, X::kOutputs)),
            tile_y = take(ceil_div(extents.out_height, Y::kOutputs));
  const int x = tile_x * X::kStep - shift_x, y = tile_y * Y::kStep - shift_y;
  const long long pitch = static_cast<long long>(extents.width) * minor,
                  out_pitch = static_cast<long long>(extents.out_width) * minor;
  input += (static_cast<long long>(index) * extents.height + y) * pitch + static_cast<long long>(x) * minor + channel;
  output += (static_cast<long long>(index) * extents.out_height + tile_y * Y::kOutputs) * out_pitch +
            static_cast<long long>(tile_x) * X::kOutputs * minor + channel;

  A weights[Y::kTaps * X::kTaps];
#pragma unroll
  for (int i = 0; i < Y::kTaps * X::kTaps; ++i) weights[i] = static_cast<A>(taps[i]);
  constexpr int kStored = kOutputPack * kChannels;
  Pack<A, kStored> sums[Y::kOutputs][X::kOutputs / kOutputPack] = {};
#pragma unroll
  for (int row = Y::kFirst; row <= Y::kLast; ++row) {
    A values[X::kLast - X::kFirst + 1][kChannels];
    load_row<X, kInputPack, kChannels, X::kFirst>(values, input + row * pitch,
                                                  static_cast<unsigned>(y + row) < extents.height, x, extents);
#pragma unroll
    for (int out_row = 0; out_row < Y::kOutputs; ++out_row) {
      if (Y::tap(row, out_row) < 0 || Y::tap(row, out_row) >= Y::kTaps) continue;
#pragma unroll
      for (int column = X::kFirst; column <= X::kLast; ++column) {
#pragma unroll
        for (int i = 0; i < X::kOutputs * kChannels; ++i) {
          const int tap = X::tap(column, i / kChannels);
          if (tap >= 0 && tap < X::kTaps)
            sums[out_row][i / kStored].at[i % kStored] +=
                weights[Y::tap(row, out_row) * X::kTaps + tap] * values[column - X::kFirst][i % kChannels];
        }
      }
    }
  }
#pragma unroll
  for (int out_row = 0; out_row < Y::kOutputs; ++out_row) {
#pragma unroll
    for (int column = 0; column < X::kOutputs; column += kOutputPack) {
      if (tile_y * Y::kOutputs + out_row < extents.out_height && tile_x * X::kOutputs + column < extents.out_width) {
        store_pack(output + out_row * out_pitch + column * minor, convert<T>(sums[out_row][column / kOutputPack]));
      }
    }
  }
}

/// For filters and factors too large to unroll: a thread for each output.
template <class T, class Tap>
__global__ void upfirdn_any(T* __restrict__ output, const T* __restrict__ input, const Tap* __restrict__ taps,
                            Extents extents, int2 tap_counts, int2 up, int2 down, int2 pad, long long count) {
  using A = arithmetic_t<T>;
  const long long i = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const long long pixel = i / extents.minor, line = pixel / extents.out_width;
  const long long left = pixel % extents.out_width * down.x - pad.x, top = line % extents.out_height * down.y - pad.y;
  input += line / extents.out_height * extents.height * extents.width * extents.minor + i % extents.minor;
  A sum = 0;
  for (long long y = top <= 0 ? 0 : (top + up.y - 1) / up.y; y < extents.height && y * up.y - top < tap_counts.y; ++y) {
    for (long long x = left <= 0 ? 0 : (left + up.x - 1) / up.x; x < extents.width && x * up.x - left < tap_counts.x;
         ++x) {
      const Tap tap = taps[(tap_counts.y - 1 - (y * up.y - top)) * tap_counts.x + tap_counts.x - 1 - (x * up.x - left)];
      sum += static_cast<A>(tap) * static_cast<A>(input[(y * extents.width + x) * extents.minor]);
    }
  }
  output[i] = static_cast<T>(sum);
}
