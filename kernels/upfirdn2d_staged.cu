// upfirdn2d on narrow planes of halves whose rows of outputs are odd, such as StyleGAN2's of 17, 65 or 257 elements.
//
// A thread would have to store such outputs one by one, and each store of a warp would write a part of many sectors.
// The L2 cache takes as long for a part as for a whole one. But whole rows follow one another in memory, even from
// plane to plane. So a block gathers its rows in shared memory, and stores them as one run of aligned packs.
//
// A band is a row of tiles, and bands are numbered through all the planes. A block has `blockDim.y` consecutive bands
// of `blockDim.x` tiles. The output starts at a multiple of 16 bytes.
#include "divisor.cuh"
#include "upfirdn2d_convolve.cuh"

struct Bands {
  Divisor<unsigned> in_plane;
  unsigned count;
};

/// A run of the output, and its copy in shared memory, where each element has the same place within its pack.
template <class Element>
struct StagedRun {
  long long start;
  int length;

  __device__ __forceinline__ Element* copy() const {
    extern __shared__ uint4 shared[];
    return reinterpret_cast<Element*>(shared) + place_in_pack(start);
  }

  /// The whole block must call it. The elements before the first whole pack, and after the last, are stored singly.
  __device__ __forceinline__ void store(Element* output) const {
    const int head = min(place_in_pack(-start), length), tail = place_in_pack(length - head);
    const int thread = thread_in_block();
    const Element* const from = copy();
    Element* const to = output + start;
    __syncthreads();
#pragma unroll 4
    for (int i = head + thread * kPack; i < length - tail; i += threads_in_block() * kPack)
      store_pack(to + i, load_pack<kPack>(from + i));
    if (thread >= head + tail) return;
    const int single = thread < head ? thread : thread + (length - head - tail);
    to[single] = from[single];
  }

 private:
  static constexpr int kPack = 16 / sizeof(Element);

  __device__ __forceinline__ static int place_in_pack(long long index) { return index & (kPack - 1); }
};

template <class T, class Tap>
__global__ void __launch_bounds__(256, T::X::kTaps* T::Y::kTaps <= 16 ? 3 : 2)
    upfirdn_staged(typename T::Element* output, const typename T::Element* input, const Tap* taps, Extents extents,
                   Bands bands, InputShares shares) {
  constexpr int kWidth = T::X::kOutputs, kHeight = T::Y::kOutputs;
  prefetch_share(input, shares);
  const Filter<T> filter(taps);
  const auto tile_in = [&](unsigned band) {
    return T{static_cast<int>(bands.in_plane.quotient(band)), static_cast<int>(bands.in_plane.remainder(band)),
             static_cast<int>(threadIdx.x), 0};
  };
  const unsigned first_band = blockIdx.x * blockDim.y, own_band = first_band + threadIdx.y;
  const T first = tile_in(first_band), own = tile_in(own_band);
  const T last = tile_in(min(first_band + blockDim.y, bands.count) - 1);

  const int top = first.down * kHeight, bottom = min((last.down + 1) * kHeight, extents.out_height);
  const auto place_in_run = [&](const T& tile, int y) {
    return ((tile.image - first.image) * extents.out_height + y - top) * extents.out_width;
  };
  const StagedRun<typename T::Element> run{
      (static_cast<long long>(first.image) * extents.out_height + top) * extents.out_width, place_in_run(last, bottom)};

  const int x = own.across * kWidth, y = own.down * kHeight;
  typename T::Element* const results = run.copy() + place_in_run(own, y) + x;
  const auto stage = [&](int row, const typename T::Outputs& outputs) {
    const int count = row < extents.out_height - y ? extents.out_width - x : 0;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      const auto rounded = static_cast<typename T::Element>(outputs[i]);
      if (i < count) results[row * extents.out_width + i] = rounded;
    }
  };
  if (own_band < bands.count) convolve(filter, TileReader<T>(input, extents, own), stage);
  run.store(output);
}
