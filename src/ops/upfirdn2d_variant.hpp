// Which kernel serves a call of `upfirdn2d`, and in what tiles.
#pragma once

#include <cstdint>
#include <cukiln/kernel.hpp>
#include <cukiln/ops/stylegan.hpp>

namespace cukiln::ops {

/// The work along the height or the width.
struct Direction {
  std::int64_t extent;
  std::int64_t taps;
  Resampling resampling;

  [[nodiscard]] std::int64_t outputs() const { return resampled_extent(extent, taps, resampling); }
};

/// All about a call that decides its kernel.
struct FilterWork {
  DType dtype;
  DType taps_dtype;
  /// The widest pack that the tensors' addresses allow.
  int aligned_pack;
  std::int64_t major;
  Direction x;
  Direction y;
  std::int64_t minor;
};

/// What a kernel knows of a direction at compile time, as in kernels/upfirdn2d.cuh.
struct Axis {
  int taps;
  int up;
  int down;
  int pad;
  /// The extent of a tile.
  int outputs;

  bool operator==(const Axis&) const = default;
  /// At least as many inputs as a tile reads.
  [[nodiscard]] int inputs() const { return ((((outputs - 1) * down) + taps - 1) / up) + 1; }
  /// The part of the pad that is left to run time, in inputs.
  [[nodiscard]] int shift(const Direction& direction) const { return (direction.resampling.pad_before - pad) / up; }
};

struct Tiling {
  Axis x;
  Axis y;
  /// The elements that a thread loads and stores at once: along the rows in a plane, and otherwise along `minor`.
  int input_pack;
  int output_pack;

  bool operator==(const Tiling&) const = default;
};

/// A block of the staged kernel has whole rows of tiles, and at most this many threads.
inline constexpr int kMostStagedThreads = 256;

enum class FilterMethod : std::uint8_t {
  /// A thread computes a tile of outputs, and stores it.
  tiled,
  /// The same, but a block gathers its results in shared memory, since they could not be stored in packs.
  staged,
  /// A thread computes one output. It takes any filter and any factors, and is slow.
  general,
};

struct FilterPlan {
  FilterMethod method;
  const Kernel& kernel;
  /// The general kernel has none of these.
  Tiling tiling = {};
  std::int64_t channel_packs = 0;
  std::int64_t tiles_across = 0;
  std::int64_t tiles_down = 0;
  std::int64_t tiles = 0;
};

FilterPlan plan_upfirdn2d(const FilterWork& work);

}  // namespace cukiln::ops
