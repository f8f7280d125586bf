// Reads the inputs of an upfirdn2d tile, row by row, with as few instructions for the padding as can be.
//
// The rows pass through a ring of registers, so that several are on their way at once. Whether a column lies in the
// padding is the same for every row, so its registers start as zeros and are just never loaded. In a plane, a row of
// the padding is loaded like any other, from an array of zeros.
#pragma once

#include "upfirdn2d.cuh"

/// `pointer`, hidden from the compiler, which would otherwise compute it again from its parts for each row.
template <class Element>
__device__ __forceinline__ Element* computed_once(Element* pointer) {
  asm("" : "+l"(pointer));
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

/// Words as they are kept. One half has a whole register, since to merge it into a part of one takes an instruction.
template <class Moved>
struct InRegisters {
  using type = Moved;
};
template <>
struct InRegisters<unsigned short> {
  using type = unsigned;
};

/// A tile's inputs in one row, from the column `kFrom` on, in the largest packs that are aligned and of use.
template <class T, int kFrom = T::X::kFirst, bool kIsInTile = kFrom <= T::X::kLast>
class InputRow {
  static constexpr int kLeft = T::X::kLast - kFrom + 1;
  static constexpr int kAligned = (kFrom | T::kInputPack) & -(kFrom | T::kInputPack);
  static constexpr int kUseful = kLeft > 4 ? 8 : kLeft > 2 ? 4 : kLeft;
  static constexpr int kCount = kAligned < kUseful ? kAligned : kUseful;
  using Elements = Pack<typename T::Element, kCount * T::kChannels>;
  using Moved = typename Words<sizeof(Elements)>::type;
  using Rest = InputRow<T, kFrom + kCount>;

 public:
  static constexpr int kRegisters = ceil_div(sizeof(Elements), 4) + Rest::kRegisters;

  /// `row` points to the column `x`. A pack outside the row keeps its value.
  __device__ __forceinline__ void load(const typename T::Element* row, int x, int width, int minor) {
    __builtin_assume(__isGlobal(row));
    if (static_cast<unsigned>(x + kFrom) < width) words_ = *reinterpret_cast<const Moved*>(row + kFrom * minor);
    rest_.load(row, x, width, minor);
  }

  __device__ __forceinline__ void widen(typename T::Inputs& inputs) const {
    const auto wide = convert<typename T::Real>(bits_as<Elements>(static_cast<Moved>(words_)));
#pragma unroll
    for (int i = 0; i < (kCount < kLeft ? kCount : kLeft) * T::kChannels; ++i)
      inputs[kFrom - T::X::kFirst + i / T::kChannels][i % T::kChannels] = wide.at[i];
    rest_.widen(inputs);
  }

 private:
  typename InRegisters<Moved>::type words_{};
  Rest rest_;
};

template <class T, int kFrom>
class InputRow<T, kFrom, false> {
 public:
  static constexpr int kRegisters = 0;
  __device__ void load(const typename T::Element*, int, int, int) {}
  __device__ void widen(typename T::Inputs&) const {}
};

/// The bytes of the input, and each block's share of them, which is about what its tiles read.
struct InputShares {
  long long all, each;
};

/// Starts to bring the block's share into the L2 cache, for kernels whose own loads are too few to keep memory busy.
__device__ __forceinline__ void prefetch_share(const void* input, const InputShares& shares) {
  constexpr int kLineBytes = 128;
  // A larger share is mostly cropped away.
  constexpr long long kMostBytes = 1 << 16;
  const long long start = blockIdx.x * shares.each;
  const int bytes = min(min(shares.each, kMostBytes), max(shares.all - start, 0LL));
#pragma unroll 1
  for (int i = thread_in_block() * kLineBytes; i < bytes; i += threads_in_block() * kLineBytes)
    prefetch(static_cast<const char*>(input) + start + i);
}

/// Enough for the widest tile, with a pack to spare at each end.
__device__ const uint4 kZeros[32] = {};

template <class T>
class TileReader {
  using Element = typename T::Element;
  using Y = typename T::Y;

 public:
  __device__ __forceinline__ TileReader(const Element* input, const Extents& extents, const T& tile)
      : height_(extents.height),
        width_(extents.width),
        minor_(T::kIsPlanar ? 1 : extents.minor),
        x_(tile.across * T::X::kStep - extents.shift_x),
        y_(tile.down * Y::kStep - extents.shift_y) {
    const long long pixel = (static_cast<long long>(tile.image) * height_ + y_ + Y::kFirst) * width_ + x_;
    next_ = computed_once(input + pixel * minor_ + tile.first_channel);
#pragma unroll
    for (int i = 0; i < kRingRows && i < Y::kInputs; ++i) request(Y::kFirst + i);
  }

  /// The rows must be taken in order, from `Y::kFirst` on.
  __device__ __forceinline__ void take(int row, typename T::Inputs& inputs) {
    slot_of(row).widen(inputs);
    if (row + kRingRows <= Y::kLast) request(row + kRingRows);
  }

 private:
  static constexpr int kRingRegisters = 24;
  /// The loop over the rows of a large filter is not unrolled, and so cannot choose among registers.
  static constexpr int kRingRows = T::kHasSmallFilter ? ceil_div(kRingRegisters, InputRow<T>::kRegisters) : 1;
  static_assert(!T::kIsPlanar || T::X::kInputs * sizeof(Element) + 2 * sizeof(uint4) <= sizeof kZeros);

  __device__ __forceinline__ InputRow<T>& slot_of(int row) { return ring_[(row - Y::kFirst) % kRingRows]; }

  __device__ __forceinline__ void request(int row) {
    const bool is_inside = static_cast<unsigned>(y_ + row) < height_;
    if constexpr (T::kIsPlanar) {
      slot_of(row).load(is_inside ? next_ : reinterpret_cast<const Element*>(kZeros + 1), x_, width_, 1);
    } else {
      slot_of(row) = {};
      slot_of(row).load(next_, x_, is_inside ? width_ : 0, minor_);
    }
    next_ = computed_once(next_ + static_cast<long long>(width_) * minor_);
  }

  int height_, width_, minor_, x_, y_;
  const Element* next_;
  InputRow<T> ring_[kRingRows];
};
