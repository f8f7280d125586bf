// Chooses the instances of kernels/upfirdn2d.cu and upfirdn2d_staged.cu.
//
// The taps, the factors and the pads are template arguments, so that a thread's loops over its tile are unrolled.
// The sizes of the tiles are those that were fastest on an H200.
#include "ops/upfirdn2d_variant.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ops/catalogue.hpp"
#include "ops/upfirdn2d_staging.hpp"
#include "ops/variants.hpp"

namespace cukiln::ops {
namespace {

// The most that tiles are compiled for, in each direction.
constexpr std::int64_t kMostTaps = 32;
constexpr int kMostFactor = 4;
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

// A call of up to this many elements takes about as long as one of its threads does, and so has short tiles.
std::int64_t most_small_call(std::int64_t minor) { return minor == 1 ? 1 << 20 : 5 << 19; }

bool is_small_call(const FilterWork& work) {
  return work.major * work.y.extent * work.x.extent * work.minor <= most_small_call(work.minor);
}

// Tiles of at most `most` rows that waste few at the bottom. The image is taken to be square, so that its height never
// needs another kernel. Small images have too few tall tiles to fill the GPU.
Axis vertical_axis(const FilterWork& work, int most) {
  const std::int64_t side = work.x.outputs();
  if (side <= 20) most = std::min(most, 9);
  if (side <= 10) most = std::min(most, 5);
  if (work.has_small_filter() && is_small_call(work)) most = std::min(most, 3);
  return work.y.axis(even_part(side, most));
}

bool is_resampled(const Direction& direction) { return direction.resampling.up > 1 || direction.resampling.down > 1; }

struct TileSize {
  int width;
  int most_height;
};

TileSize channels_last_tile(const FilterWork& work) {
  if (!work.has_small_filter()) return {.width = even_part(work.x.outputs(), 6), .most_height = 3};
  const bool is_plain_blur = work.tap_count() <= 16 && !is_resampled(work.x);
  return {.width = is_plain_blur ? 3 : 2, .most_height = 9};
}

// With the channels last, packs lie along them.
Tiling channels_last_tiling(const FilterWork& work) {
  constexpr int kMostInputsInRow = 64;
  const TileSize size = channels_last_tile(work);
  const Axis x = work.x.axis(size.width);
  int channels = widest_pack(work.dtype, {work.has_small_filter() ? 4 : 2, work.aligned_pack, work.minor});
  while (channels > 1 && channels * x.inputs() > kMostInputsInRow) channels /= 2;
  return {.x = x, .y = vertical_axis(work, size.most_height), .input_pack = channels, .output_pack = channels};
}

// The rows of a plane, and the widest packs that their lengths and the tensors' addresses allow.
struct Rows {
  std::int64_t out_width;
  int input_pack;
  int output_pack;

  [[nodiscard]] int common_pack() const { return std::min(input_pack, output_pack); }
};

Rows rows_of(const FilterWork& work) {
  const std::int64_t out_width = work.x.outputs();
  return {.out_width = out_width,
          .input_pack = widest_pack(work.dtype, {work.aligned_pack, work.x.extent}),
          .output_pack = widest_pack(work.dtype, {work.aligned_pack, out_width})};
}

// With a large filter only the arithmetic counts, so a tile is as large as the registers allow.
TileSize large_filter_tile(const FilterWork& work, const Rows& rows) {
  if (rows.common_pack() >= 4) return {.width = pack_size(work.dtype), .most_height = 4};
  return {.width = even_part(rows.out_width, 7), .most_height = 6};
}

// A wide tile loads the fewest inputs twice. But a warp's accesses must lie close together, so a row of a tile is one
// store, and is 16 bytes only if the loads are too.
TileSize small_filter_tile(const FilterWork& work, const Rows& rows) {
  const int full_pack = pack_size(work.dtype);
  const bool is_narrow = rows.out_width <= 32;
  const int down = work.y.resampling.down;
  if (rows.common_pack() == full_pack && !is_narrow) return {.width = full_pack, .most_height = 8 / down};
  // 17 suits heights that are a power of two, or one more. More taps need more code for each row.
  const int most_height = (work.tap_count() <= 16 ? 17 : 9) / down;
  const int one_word = std::max(full_pack / 4, 1);
  const bool has_spread_loads = work.x.resampling.down > 1 || (rows.input_pack == 1 && is_narrow);
  const int most_width = has_spread_loads ? one_word : full_pack / 2;
  return {.width = std::clamp(rows.output_pack, one_word, most_width), .most_height = most_height};
}

// In a plane, packs lie along the rows.
Tiling planar_tiling(const FilterWork& work) {
  const Direction& x = work.x;
  const Rows rows = rows_of(work);
  const TileSize size = work.has_small_filter() ? small_filter_tile(work, rows) : large_filter_tile(work, rows);
  const int width = x.tile_extent(size.width);
  const int input_pack = widest_pack(work.dtype, {rows.input_pack, width * x.resampling.down / x.resampling.up});
  return {.x = x.axis(width, input_pack),
          .y = vertical_axis(work, size.most_height),
          .input_pack = input_pack,
          .output_pack = widest_pack(work.dtype, {rows.output_pack, width})};
}

// Staging pays for planes whose rows have no packs of 4. Wide rows of floats would leave room for too few blocks.
bool is_worth_staging(const FilterWork& work) {
  constexpr std::int64_t kWidestFloats = 640;
  if (work.minor != 1 || rows_of(work).common_pack() >= 4) return false;
  return work.dtype != DType::float32 || work.x.outputs() <= kWidestFloats;
}

FilterMethod method_for(const FilterWork& work) {
  if (!is_worth_staging(work)) return FilterMethod::tiled;
  // After upsampling, an output has too few taps for tensor cores to pay.
  const bool has_many_products = work.x.resampling.up == 1 && work.y.resampling.up == 1;
  if (has_many_products && can_be_staged(work, FilterMethod::staged_products)) return FilterMethod::staged_products;
  return can_be_staged(work, FilterMethod::staged) ? FilterMethod::staged : FilterMethod::tiled;
}

Tiling tiling_for(const FilterWork& work, FilterMethod method) {
  if (method != FilterMethod::tiled) return staged_tiling(work, method);
  return work.minor == 1 ? planar_tiling(work) : channels_last_tiling(work);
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
      fmt::format("FilterTile<{}, {}, {}, {}, {}, {}>", type_name(variant.dtype), type_of(x), type_of(y),
                  variant.is_planar, input_pack, std::int64_t{x.taps} * y.taps <= kMostSmallFilter);
  if (variant.method == FilterMethod::tiled) {
    return shipped_program("upfirdn2d.cu")
        .kernel("upfirdn_tiled", {tile, variant.taps_dtype, variant.is_planar ? output_pack : 1});
  }
  return shipped_program("upfirdn2d_staged.cu")
      .kernel("upfirdn_staged", {tile, variant.taps_dtype, variant.method == FilterMethod::staged_products});
}

Kernel make_general_kernel(DType dtype, DType taps) {
  return shipped_program("upfirdn2d.cu").kernel("upfirdn_any", {dtype, taps});
}

FilterPlan general_plan(const FilterWork& work) {
  return {.method = FilterMethod::general, .kernel = memoized<make_general_kernel>(work.dtype, work.taps_dtype)};
}

}  // namespace

int even_part(std::int64_t extent, int most) {
  return extent == 0 ? 1 : static_cast<int>(ceil_div(extent, ceil_div(extent, most)));
}

int Direction::tile_extent(int least) const { return static_cast<int>(round_up(least, resampling.up)); }

Axis Direction::axis(int least, int pack) const {
  // Whole packs of inputs in the pad are left to a shift at run time, so that few pads need kernels of their own.
  const int period = resampling.up * pack;
  return {.taps = static_cast<int>(taps),
          .up = resampling.up,
          .down = resampling.down,
          .pad = ((resampling.pad_before % period) + period) % period,
          .outputs = tile_extent(least)};
}

FilterPlan plan_upfirdn2d(const FilterWork& work) {
  if (!can_be_tiled(work.x) || !can_be_tiled(work.y) || work.minor > kMostMinor) return general_plan(work);
  const bool is_planar = work.minor == 1;
  const FilterMethod method = method_for(work);
  const Tiling tiling = tiling_for(work, method);
  const std::int64_t channel_packs = is_planar ? 1 : work.minor / tiling.input_pack;
  const std::int64_t across = ceil_div(work.x.outputs(), tiling.x.outputs);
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
  // The height affects the kernel only through the size of the call, so the image is taken to be square. One batch is
  // empty and one is just too large for a small call, since no setting says that it has too many tiles.
  std::vector<Kernel> kernels;
  const auto add_kernels = [&](const Direction& both) {
    const std::int64_t image = std::max<std::int64_t>(both.extent * both.extent, 1);
    for (const std::int64_t major : {std::int64_t{0}, (most_small_call(minor) / minor / image) + 1}) {
      const FilterWork work{.dtype = dtype,
                            .taps_dtype = taps_dtype,
                            .aligned_pack = pack_size(dtype),
                            .major = major,
                            .x = both,
                            .y = both,
                            .minor = minor};
      kernels.push_back(plan_upfirdn2d(work).kernel);
    }
  };
  add_kernels(forward);
  if (description.flag("backward")) add_kernels(transposed(forward));
  return kernels;
}

}  // namespace cukiln::ops
