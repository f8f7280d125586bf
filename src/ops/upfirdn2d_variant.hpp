// Which kernel serves a call of `upfirdn2d`, and in what tiles.
#pragma once

#include <cstdint>
#include <cukiln/kernel.hpp>
#include <cukiln/ops/stylegan.hpp>

namespace cukiln::ops {

inline constexpr std::int64_t kMostSmallFilter = 36;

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
};

/// The work along the height or the width.
struct Direction {
  std::int64_t extent;
  std::int64_t taps;
  Resampling resampling;

  [[nodiscard]] std::int64_t outputs() const { return resampled_extent(extent, taps, resampling); }
  /// At least `least` outputs, and whole periods of the upsampling, so that an output uses the same taps in every tile.
  [[nodiscard]] int tile_extent(int least) const;
  /// For tiles of at least `least` outputs, whose inputs move in packs of `pack`.
  [[nodiscard]] Axis axis(int least, int pack = 1) const;
  /// The part of the pad that `axis` leaves to run time, in inputs.
  [[nodiscard]] int shift(const Axis& axis) const { return (resampling.pad_before - axis.pad) / resampling.up; }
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

  [[nodiscard]] std::int64_t tap_count() const { return x.taps * y.taps; }
  /// A small filter is held in registers.
  [[nodiscard]] bool has_small_filter() const { return tap_count() <= kMostSmallFilter; }
};

/// The length of the fewest even parts of `extent` that are at most `most` long.
int even_part(std::int64_t extent, int most);

struct Tiling {
  Axis x;
  Axis y;
  /// The elements that a thread loads and stores at once: along the rows in a plane, and otherwise along `minor`.
  int input_pack;
  int output_pack;

  bool operator==(const Tiling&) const = default;
};

enum class FilterMethod : std::uint8_t {
  /// A thread computes a tile of outputs, and stores it.
  tiled,
  /// A thread computes a strip of tiles. Inputs and results pass through shared memory, since packs do not fit the
  /// rows.
  staged,
  /// The same on tensor cores, where the GPU has them. A warp computes 16 strips.
  staged_products,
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
