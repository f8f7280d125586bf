// Chooses the instances of kernels/upfirdn2d.cu and upfirdn2d_staged.cu.
//
// The taps, the factors and the pads are template arguments, so that a thread's loops over its tile are unrolled.
// The sizes of the tiles are those that were fastest on an H200.
#include "ops/upfirdn2d_variant.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ops/catalogue.hpp"
#include "ops/variants.hpp"

namespace cukiln::ops {
namespace {

// The most that tiles are compiled for, in each direction.
constexpr std::int64_t kMostTaps = 32;
constexpr int kMostFactor = 4;
// A filter of up to this many taps is held in registers.
constexpr std::int64_t kMostSmallFilter = 36;
// The kernels number their tiles, and find a tile's columns, in 32 bits with a sign.
constexpr std::int64_t kMostTiles = INT32_MAX;
constexpr std::int64_t kMostMinor = 1 << 24;

bool can_be_tiled(const Direction& direction) {
  return direction.taps <= kMostTaps && std::max(direction.resampling.up, direction.resampling.down) <= kMostFactor;
}

// The direction of the backward, which swaps the factors and flips the filter.
Direction transposed(const Direction& direction) {
  const auto [up, down, before, after] = direction.resampling;
  const int new_before = static_cast<int>(direction.taps) - before - 1;
  const auto new_after = static_cast<int>((direction.extent * up) - (direction.outputs() * down) + before - up + 1);
  return {.extent = direction.outputs(),
          .taps = direction.taps,
          .resampling = {.up = down, .down = up, .pad_before = new_before, .pad_after = new_after}};
}

std::int64_t tap_count(const FilterWork& work) { return work.x.taps * work.y.taps; }

// The length of the fewest even parts of `extent` that are at most `most` long.
int even_part(std::int64_t extent, int most) {
  return extent == 0 ? 1 : static_cast<int>(ceil_div(extent, ceil_div(extent, most)));
}

// A tile covers whole periods of the upsampling, so that each output of it uses the same taps in every tile.
int tile_extent(int least, const Direction& direction) {
  return static_cast<int>(round_up(least, direction.resampling.up));
}

// Whole packs of inputs in the pad are left to a shift at run time, so that few pads need kernels of their own.
Axis axis_of(const Direction& direction, int outputs, int pack = 1) {
  const auto [up, down, before, after] = direction.resampling;
  const int period = up * pack;
  return {.taps = static_cast<int>(direction.taps),
          .up = up,
          .down = down,
          .pad = ((before % period) + period) % period,
          .outputs = outputs};
}

// Tiles of at most `most` rows that waste few at the bottom. The image is taken to be square, so that its height never
// needs another kernel. A small image has short tiles, since a call on it takes about as long as one thread does.
Axis vertical_axis(const FilterWork& work, std::int64_t side, int most) {
  if (side <= 20) most = std::min(most, 9);
  if (side <= 10) most = std::min(most, 5);
  return axis_of(work.y, tile_extent(even_part(side, most), work.y));
}

// With the channels last, packs lie along them.
Tiling channels_last_tiling(const FilterWork& work, std::int64_t out_width) {
  constexpr int kMostChannels = 4;
  constexpr int kMostInputsInRow = 64;
  const bool is_small = tap_count(work) <= kMostSmallFilter;
  const Axis x = axis_of(work.x, tile_extent(is_small ? 2 : 4, work.x));
  int channels = widest_pack(work.dtype, {kMostChannels, work.aligned_pack, work.minor});
  while (channels > 1 && channels * x.inputs() > kMostInputsInRow) channels /= 2;
  return {
      .x = x, .y = vertical_axis(work, out_width, is_small ? 9 : 4), .input_pack = channels, .output_pack = channels};
}

// The rows of a plane, and the widest packs that their lengths and the tensors' addresses allow.
struct Rows {
  std::int64_t out_width;
  int input_pack;
  int output_pack;

  [[nodiscard]] int common_pack() const { return std::min(input_pack, output_pack); }
};

// Staging pays for halves that would be stored one by one, where the stores are much of the work.
bool is_worth_staging(const FilterWork& work, const Rows& rows) {
  // A block must hold two rows of the narrowest staged tiles.
  constexpr int kMostWidth = 3 * kMostStagedThreads / 2;
  const bool is_aligned = work.aligned_pack == pack_size(work.dtype);
  if (dtype_size(work.dtype) != 2 || !is_aligned || work.x.resampling.down > 1 || rows.out_width > kMostWidth)
    return false;
  return tap_count(work) <= kMostSmallFilter ? rows.output_pack == 1 : rows.common_pack() < 4;
}

struct TileSize {
  int width;
  int most_height;
};

// With a large filter only the arithmetic counts, so a tile is as large as the registers allow.
TileSize large_filter_tile(const FilterWork& work, const Rows& rows) {
  if (rows.common_pack() >= 4) return {.width = pack_size(work.dtype), .most_height = 4};
  return {.width = even_part(rows.out_width, 7), .most_height = 6};
}

// A wide tile loads the fewest inputs twice. But a warp's accesses must lie close together, so a row of a tile is one
// store, and is 16 bytes only if the loads are too.
TileSize small_filter_tile(const FilterWork& work, const Rows& rows, FilterMethod method) {
  const int full_pack = pack_size(work.dtype);
  const bool is_narrow = rows.out_width <= 32;
  const int down = work.y.resampling.down;
  if (rows.common_pack() == full_pack && !is_narrow) return {.width = full_pack, .most_height = 8 / down};
  // 17 suits heights that are a power of two, or one more. More taps need more code for each row.
  const int most_height = (tap_count(work) <= 16 ? 17 : 9) / down;
  if (method == FilterMethod::staged) return {.width = rows.input_pack == 1 ? 3 : 4, .most_height = most_height};
  const int one_word = std::max(full_pack / 4, 1);
  const bool has_spread_loads = work.x.resampling.down > 1 || (rows.input_pack == 1 && is_narrow);
  const int most_width = has_spread_loads ? one_word : full_pack / 2;
  return {.width = std::clamp(rows.output_pack, one_word, most_width), .most_height = most_height};
}

// In a plane, packs lie along the rows.
Tiling planar_tiling(const FilterWork& work, const Rows& rows, FilterMethod method) {
  const Direction& x = work.x;
  const TileSize size =
      tap_count(work) <= kMostSmallFilter ? small_filter_tile(work, rows, method) : large_filter_tile(work, rows);
  const int width = tile_extent(size.width, x);
  const int input_pack = widest_pack(work.dtype, {rows.input_pack, width * x.resampling.down / x.resampling.up});
  return {.x = axis_of(x, width, input_pack),
          .y = vertical_axis(work, rows.out_width, size.most_height),
          .input_pack = input_pack,
          .output_pack = widest_pack(work.dtype, {rows.output_pack, width})};
}

// What of the work is known at compile time.
struct Variant {
  Tiling tiling;
  DType dtype;
  DType taps_dtype;
  FilterMethod method;
  bool is_planar;

  bool operator==(const Variant&) const = default;
};

std::string type_of(const Axis& axis) {
  return fmt::format("Axis<{}, {}, {}, {}, {}>", axis.taps, axis.up, axis.down, axis.pad, axis.outputs);
}

Kernel make_tiled_kernel(const Variant& variant) {
  const auto& [x, y, input_pack, output_pack] = variant.tiling;
  const std::string tile =
      fmt::format("Tile<{}, {}, {}, {}, {}, {}>", type_name(variant.dtype), type_of(x), type_of(y), variant.is_planar,
                  input_pack, std::int64_t{x.taps} * y.taps <= kMostSmallFilter);
  if (variant.method == FilterMethod::staged)
    return shipped_program("upfirdn2d_staged.cu").kernel("upfirdn_staged", {tile, variant.taps_dtype});
  return shipped_program("upfirdn2d.cu")
      .kernel("upfirdn_tiled", {tile, variant.taps_dtype, variant.is_planar ? output_pack : 1});
}

Kernel make_general_kernel(DType dtype, DType taps) {
  return shipped_program("upfirdn2d.cu").kernel("upfirdn_any", {dtype, taps});
}

FilterPlan general_plan(const FilterWork& work) {
  return {.method = FilterMethod::general, .kernel = memoized<make_general_kernel>(work.dtype, work.taps_dtype)};
}

}  // namespace

FilterPlan plan_upfirdn2d(const FilterWork& work) {
  if (!can_be_tiled(work.x) || !can_be_tiled(work.y) || work.minor > kMostMinor) return general_plan(work);
  const bool is_planar = work.minor == 1;
  const std::int64_t out_width = work.x.outputs();
  const Rows rows{.out_width = out_width,
                  .input_pack = widest_pack(work.dtype, {work.aligned_pack, work.x.extent}),
                  .output_pack = widest_pack(work.dtype, {work.aligned_pack, out_width})};
  const FilterMethod method = is_planar && is_worth_staging(work, rows) ? FilterMethod::staged : FilterMethod::tiled;
  const Tiling tiling = is_planar ? planar_tiling(work, rows, method) : channels_last_tiling(work, out_width);
  const std::int64_t channel_packs = is_planar ? 1 : work.minor / tiling.input_pack;
  const std::int64_t across = ceil_div(out_width, tiling.x.outputs);
  const std::int64_t down = ceil_div(work.y.outputs(), tiling.y.outputs);
  const std::int64_t tiles = work.major * down * across * channel_packs;
  if (tiles > kMostTiles) return general_plan(work);
  const Variant variant{
      .tiling = tiling, .dtype = work.dtype, .taps_dtype = work.taps_dtype, .method = method, .is_planar = is_planar};
  return {.method = method,
          .kernel = memoized<make_tiled_kernel>(variant),
          .tiling = tiling,
          .channel_packs = channel_packs,
          .tiles_across = across,
          .tiles_down = down,
          .tiles = tiles};
}

std::vector<Kernel> list_upfirdn2d(Description& description) {
  const DType dtype = description.dtype("dtype", kReals);
  const DType taps_dtype = description.dtype("kernel_dtype", kReals, dtype);
  const std::int64_t minor = description.count("minor", 1);
  const Direction forward{.extent = description.count("width"),
                          .taps = description.count("taps", 4),
                          .resampling = {.up = description.count("up", 1),
                                         .down = description.count("down", 1),
                                         .pad_before = description.integer("pad_before"),
                                         .pad_after = description.integer("pad_after")}};
  // The height does not affect the kernel, so the image is taken to be square. The batch is taken to be empty, since
  // no setting says that it has too many tiles.
  const auto kernel_for = [&](const Direction& both) -> const Kernel& {
    const FilterWork work{.dtype = dtype,
                          .taps_dtype = taps_dtype,
                          .aligned_pack = pack_size(dtype),
                          .major = 0,
                          .x = both,
                          .y = both,
                          .minor = minor};
    return plan_upfirdn2d(work).kernel;
  };
  std::vector<Kernel> kernels{kernel_for(forward)};
  if (description.flag("backward")) kernels.push_back(kernel_for(transposed(forward)));
  return kernels;
}

}  // namespace cukiln::ops
