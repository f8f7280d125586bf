// upfirdn2d on planes whose rows packs do not fit, such as StyleGAN2's of 17, 65 or 257 elements.
//
// A thread would have to load and store such rows element by element, and each access of a warp would touch a part of
// many sectors. But whole rows follow one another in memory, even from plane to plane. So a block copies the rows that
// it reads to shared memory as one run, computes there, and stores its rows of results as another run.
//
// A band is some whole rows of the output, and bands are numbered through all the planes. A block has consecutive
// bands, and each is cut into strips that are as wide as a tile.
//
// Shared memory holds a margin of zeros, the inputs, another margin, and the results. The margins are for the tiles
// that read beyond the first and the last row. That needs pads which are neither negative nor larger than the filter.
#include "divisor.cuh"
#include "staged_run.cuh"
#include "upfirdn2d_strip.cuh"
#if __CUDA_ARCH__ >= 800
#include "upfirdn2d_products.cuh"
#endif

constexpr int kMarginBytes = 512;

struct Bands {
  /// The bands of a plane, and the strips of a band.
  Divisor<unsigned> in_plane, strips;
  unsigned count, in_block;
  /// The rows of a band. With a large filter they are those of one tile.
  int height;
  /// The shared memory of the inputs and their margins.
  int input_bytes;
};

/// The bands of this block, and their inputs and results in shared memory.
template <class T>
class BlockBands {
  using Element = typename T::Element;

 public:
  __device__ __forceinline__ BlockBands(Element* output, const Element* input, const Extents& extents,
                                        const Bands& bands)
      : extents_(extents),
        bands_(bands),
        first_index_(blockIdx.x * bands.in_block),
        count_(min(bands.in_block, bands.count - first_index_)),
        first_(band(0)),
        last_(band(count_ - 1)),
        input_top_(min(max(first_.input_top, 0), extents.height)),
        first_result(row_in(extents.out_height, first_.top) * extents.out_width),
        inputs(input + row_in(extents.height, input_top_) * extents.width, input_rows() * extents.width,
               shared_bytes() + kMarginBytes),
        results(output + first_result, result_rows() * extents.out_width, shared_bytes() + bands.input_bytes) {}

  __device__ __forceinline__ static const Element* zeros() { return reinterpret_cast<const Element*>(shared_bytes()); }

  /// The block's first warp writes them.
  __device__ __forceinline__ static void write_zeros() {
    if (threadIdx.x < kMarginBytes / sizeof(uint4))
      reinterpret_cast<uint4*>(shared_bytes())[threadIdx.x] = make_uint4(0, 0, 0, 0);
  }

  /// Strips are numbered across each band, and then through the block's bands. One beyond the last has no rows.
  __device__ __forceinline__ Strip<Element> strip(unsigned index) const {
    const unsigned band_index = bands_.strips.quotient(index);
    const Band own = band(band_index);
    const int across = bands_.strips.remainder(index), planes = own.plane - first_.plane;
    const int input_x = across * T::X::kStep - extents_.shift_x, x = across * T::X::kOutputs;
    const int input_row = planes * extents_.height + own.input_top - input_top_;
    const int result_row = planes * extents_.out_height + own.top - first_.top;
    const bool is_live = band_index < count_;
    Strip<Element> strip;
    strip.x = input_x;
    strip.y = own.input_top;
    strip.inputs = inputs.copy() + (input_row * extents_.width + input_x);
    strip.results = results.copy() + (result_row * extents_.out_width + x);
    strip.columns = extents_.out_width - x;
    strip.rows = is_live ? min(bands_.height, extents_.out_height - own.top) : 0;
    strip.input_rows = is_live ? extents_.height : 0;
    return strip;
  }

 private:
  /// A band's plane, and its first rows of outputs and of inputs there.
  struct Band {
    int plane, top, input_top;
  };

  __device__ __forceinline__ static char* shared_bytes() {
    extern __shared__ uint4 shared[];
    return reinterpret_cast<char*>(shared);
  }

  __device__ __forceinline__ Band band(unsigned index_in_block) const {
    const unsigned index = first_index_ + index_in_block;
    const int top = bands_.in_plane.remainder(index) * bands_.height;
    return {static_cast<int>(bands_.in_plane.quotient(index)), top, T::Y::step(top) - extents_.shift_y};
  }

  /// The number, through all planes of `height` rows, of the row `y` in the block's first plane.
  __device__ __forceinline__ long long row_in(int height, int y) const {
    return static_cast<long long>(first_.plane) * height + y;
  }

  /// The rows from `top` in the block's first plane to before `bottom` in its last.
  __device__ __forceinline__ int rows_between(int height, int top, int bottom) const {
    return (last_.plane - first_.plane) * height + min(max(bottom, 0), height) - top;
  }

  __device__ __forceinline__ int input_rows() const {
    return rows_between(extents_.height, input_top_, last_.input_top + T::Y::last_input(bands_.height - 1) + 1);
  }

  __device__ __forceinline__ int result_rows() const {
    return rows_between(extents_.out_height, first_.top, last_.top + bands_.height);
  }

  const Extents& extents_;
  const Bands& bands_;
  unsigned first_index_, count_;
  Band first_, last_;
  int input_top_;

 public:
  const long long first_result;
  const StagedRun<Element> inputs, results;
};

/// A thread for each strip.
template <class T, class Tap>
__device__ __forceinline__ void compute_by_threads(const BlockBands<T>& block, const Tap* taps,
                                                   const Extents& extents) {
  const Filter<T> filter(taps);
  ThreadStrip<T> strip(block.strip(threadIdx.x), extents, block.zeros());
  block.inputs.finish_load();
  strip.compute(filter);
}

#if __CUDA_ARCH__ >= 800
/// A warp for each 16 strips.
template <class T, class Tap>
__device__ __forceinline__ void compute_by_products(const BlockBands<T>& block, const typename T::Element* input,
                                                    const Tap* taps, const Extents& extents, int height) {
  const FilterMatrices<T, Tap> filter(taps);
  const unsigned index = threadIdx.x / 32 * kWarpStrips + threadIdx.x % 32 / 4;
  const LaneStrip<T> upper(block.strip(index), extents, block.zeros());
  const LaneStrip<T> lower(block.strip(index + kWarpStrips / 2), extents, block.zeros());
  block.inputs.finish_load();
  if (__syncthreads_and(multiply_strips(filter, upper, lower, height))) return;

  // An input that is not finite may have spoilt results that it does not reach.
#pragma unroll 1
  for (int i = threadIdx.x; i < block.results.length(); i += blockDim.x) {
    auto& result = block.results.copy()[i];
    if (isfinite(static_cast<float>(result))) continue;
    result = output_at(block.first_result + i, input, taps, extents, T::X::direction(extents.shift_x),
                       T::Y::direction(extents.shift_y));
  }
}
#endif

/// As many as the registers allow. src/ops/upfirdn2d_staging.cpp has the same numbers.
template <class T>
constexpr int kMostThreads = T::X::kTaps <= 4 && T::Y::kTaps <= 4 ? 768 : 384;

/// With `kPrefersProducts` the block has two threads for each strip, of which one idles where there are no tensor
/// cores.
template <class T, class Tap, bool kPrefersProducts>
__global__ void __launch_bounds__(kMostThreads<T>, 1)
    upfirdn_staged(typename T::Element* output, const typename T::Element* input, const Tap* taps, Extents extents,
                   Bands bands) {
  const BlockBands<T> block(output, input, extents, bands);
  block.inputs.start_load();
  block.write_zeros();
#if __CUDA_ARCH__ >= 800
  if constexpr (kPrefersProducts) {
    compute_by_products(block, input, taps, extents, bands.height);
  } else {
    compute_by_threads(block, taps, extents);
  }
#else
  compute_by_threads(block, taps, extents);
#endif
  block.results.store();
}
