// The kernels of upfirdn2d that store their results straight to global memory. upfirdn2d.cuh describes the tiles.
#include "divisor.cuh"
#include "upfirdn2d_convolve.cuh"
#include "upfirdn2d_reader.cuh"

/// Tiles are numbered by their channels, then across, then down, and then by their image.
struct TileGrid {
  Divisor<unsigned> channel_packs, across, down;
  unsigned count;
};

/// Stores a row of a tile, of which `count` columns are inside the output, in packs of `kPack` columns.
template <class T, int kPack>
__device__ __forceinline__ void store_row(typename T::Element* to, const typename T::Outputs& outputs, int count,
                                          int minor) {
#pragma unroll
  for (int column = 0; column < T::X::kOutputs; column += kPack) {
    Pack<typename T::Real, kPack * T::kChannels> pack;
#pragma unroll
    for (int i = 0; i < kPack * T::kChannels; ++i) pack.at[i] = outputs[column * T::kChannels + i];
    const auto rounded = convert<typename T::Element>(pack);
    if (column < count) store_pack(to + column * minor, rounded);
  }
}

/// A thread for each tile. In a plane, it stores packs of `kOutputPack` along the rows.
template <class T, class Tap, int kOutputPack>
__global__ void __launch_bounds__(128, T::kHasSmallFilter ? 4 : 2)
    upfirdn_tiled(typename T::Element* output, const typename T::Element* input, const Tap* taps, Extents extents,
                  TileGrid grid, InputShares shares) {
  if (T::kIsPlanar && sizeof(*input) * T::kInputPack == 2) prefetch_share(input, shares);
  const Filter<T> filter(taps);
  unsigned index = blockIdx.x * 128 + threadIdx.x;
  if (index >= grid.count) return;
  const auto take = [&](const Divisor<unsigned>& count) {
    const int part = count.remainder(index);
    index = count.quotient(index);
    return part;
  };
  T tile;
  tile.first_channel = T::kIsPlanar ? 0 : take(grid.channel_packs) * T::kChannels;
  tile.across = take(grid.across);
  tile.down = take(grid.down);
  tile.image = index;

  const int minor = T::kIsPlanar ? 1 : extents.minor;
  const int x = tile.across * T::X::kOutputs, y = tile.down * T::Y::kOutputs;
  const long long pixel = (static_cast<long long>(tile.image) * extents.out_height + y) * extents.out_width + x;
  typename T::Element* next_row = computed_once(output + pixel * minor + tile.first_channel);
  const auto store = [&](int row, const typename T::Outputs& outputs) {
    int count = row < extents.out_height - y ? extents.out_width - x : 0;
    if constexpr (T::kIsPlanar && T::X::kOutputs == 2 && kOutputPack == 1) {
      // With an odd width, the pairs of every other row are aligned. One store of them writes each sector only once.
      const bool is_pair = count >= 2 && reinterpret_cast<size_t>(next_row) % (2 * sizeof(*output)) == 0;
      store_row<T, 2>(next_row, outputs, is_pair ? 2 : 0, minor);
      if (is_pair) count = 0;
    }
    store_row<T, kOutputPack>(next_row, outputs, count, minor);
    next_row = computed_once(next_row + static_cast<long long>(extents.out_width) * minor);
  };
  convolve(filter, TileReader<T>(input, extents, tile), store);
}

/// For filters and factors too large to unroll: a thread for each output.
template <class T, class Tap>
__global__ void upfirdn_any(T* __restrict__ output, const T* __restrict__ input, const Tap* __restrict__ taps,
                            Extents extents, Direction across, Direction down, long long count) {
  const long long i = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < count) output[i] = output_at(i, input, taps, extents, across, down);
}
