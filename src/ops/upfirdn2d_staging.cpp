// Sizes the strips and the blocks of the staged kernel. The numbers are those that were fastest on an H200.
//
// The width of a strip is part of the kernel. Its height is chosen at each launch, from the size of the call.
#include "ops/upfirdn2d_staging.hpp"

#include <algorithm>

#include "ops/variants.hpp"

namespace cukiln::ops {
namespace {

// As in the kernel.
constexpr std::int64_t kMarginBytes = 512;
constexpr int kWarpStrips = 16;
constexpr int kProductOutputs = 8;
constexpr int kProductInputs = 16;

std::int64_t most_threads(const FilterWork& work) { return std::max(work.x.taps, work.y.taps) <= 4 ? 768 : 384; }

int element_bytes(const FilterWork& work) { return static_cast<int>(dtype_size(work.dtype)); }

// Threads.

int strips_in_warp(FilterMethod method) { return method == FilterMethod::staged_products ? kWarpStrips : kWarpSize; }

std::int64_t threads_for(std::int64_t strips, FilterMethod method) {
  return ceil_div(strips, strips_in_warp(method)) * kWarpSize;
}

int widest_strip(const FilterWork& work, FilterMethod method) {
  const int down = work.x.resampling.down;
  // With 4 taps and every second output, 8 outputs would need 18 inputs.
  if (method == FilterMethod::staged_products) return down == 1 ? kProductOutputs : kProductOutputs - 1;
  if (!work.has_small_filter()) return 7;
  // Neighbouring threads read from different banks of shared memory if they are an odd number of words apart.
  const int words = work.tap_count() > 16 && work.dtype == DType::float32 ? 5 : 3;
  return std::max(4 * words / element_bytes(work) / down, 1);
}

// The bands of a block, each of `across` strips. Small blocks overlap their copies and their arithmetic best, so a
// block has about 2 warps, or up to 4 if that leaves clearly fewer lanes idle.
std::int64_t bands_in_block(std::int64_t across, FilterMethod method) {
  constexpr double kClearGain = 0.05;
  const std::int64_t in_warp = strips_in_warp(method);
  const auto busy_share = [&](std::int64_t bands) {
    return static_cast<double>(bands * across) / static_cast<double>(round_up(bands * across, in_warp));
  };
  std::int64_t best = std::max<std::int64_t>(2 * in_warp / across, 1);
  for (std::int64_t bands = best + 1; bands * across <= 4 * in_warp; ++bands) {
    if (busy_share(bands) > busy_share(best) + kClearGain) best = bands;
  }
  return best;
}

// Shared memory.

// A run of rows may start anywhere in a pack.
std::int64_t run_bytes(const FilterWork& work, std::int64_t rows, std::int64_t width) {
  return round_up(rows * width * element_bytes(work), kPackBytes) + kPackBytes;
}

// The most rows of inputs that `rows` rows of outputs need, if those lie in `planes` planes. In each plane there are
// also the rows that the filter reaches, or that no output reads.
std::int64_t input_rows(const Direction& y, std::int64_t rows, std::int64_t planes) {
  const Resampling& factors = y.resampling;
  return (rows * factors.down / factors.up) + (planes * ceil_div(y.taps + factors.down, factors.up));
}

StagedBlocks blocks_of_height(const FilterWork& work, const FilterPlan& plan, std::int64_t height) {
  const std::int64_t bands = bands_in_block(plan.tiles_across, plan.method);
  const std::int64_t in_plane = ceil_div(work.y.outputs(), height);
  const std::int64_t planes = bands % in_plane == 0 ? bands / in_plane : 1 + ceil_div(bands - 1, in_plane);
  const std::int64_t rows = std::min(input_rows(work.y, bands * height, planes), planes * work.y.extent);
  const std::int64_t input_bytes = run_bytes(work, rows, work.x.extent) + (2 * kMarginBytes);
  return {.height = height,
          .bands = bands,
          .threads = threads_for(bands * plan.tiles_across, plan.method),
          .in_plane = in_plane,
          .input_bytes = input_bytes,
          .shared_bytes = input_bytes + run_bytes(work, bands * height, work.x.outputs())};
}

// Whether a block whose bands are one tile high fits on every GPU. The image's height must not decide the kernel, so
// each band is taken to lie in a plane of its own.
bool block_fits(const FilterWork& work, const Tiling& tiling, FilterMethod method) {
  constexpr std::int64_t kPortableSharedBytes = 56 << 10;
  const std::int64_t across = ceil_div(work.x.outputs(), tiling.x.outputs);
  const std::int64_t bands = bands_in_block(across, method);
  const std::int64_t rows = bands * tiling.y.outputs;
  const std::int64_t bytes =
      run_bytes(work, input_rows(work.y, rows, bands), work.x.extent) + run_bytes(work, rows, work.x.outputs());
  return threads_for(bands * across, method) <= most_threads(work) && bytes <= kPortableSharedBytes;
}

bool has_usual_pads_and_factors(const Direction& direction) {
  const auto [up, down, before, after] = direction.resampling;
  return std::min(before, after) >= 0 && std::max({before, after, down}) <= direction.taps;
}

// The height of a band.

constexpr int kUsualHeight = 11;

// A tall strip spreads the cost of its start over more rows, and takes more shared memory.
int tallest_strip(const FilterWork& work, FilterMethod method) {
  constexpr std::int64_t kWidestTall = 384;
  if (method != FilterMethod::staged_products) return kUsualHeight;
  if (work.y.resampling.down > 1) return 7;
  return work.x.outputs() <= kWidestTall ? 2 * kUsualHeight : kUsualHeight;
}

// A small call has short strips, so that it still has threads for the whole GPU.
int wanted_height(const FilterWork& work, const FilterPlan& plan, const Device& device) {
  constexpr std::int64_t kBusyThreads = 512;
  const std::int64_t threads = threads_for(work.major * work.y.outputs() * plan.tiles_across, plan.method);
  std::int64_t height = ceil_div(threads, kBusyThreads * device.multiprocessors);
  // Beyond the usual height, more threads are worth more than taller strips.
  if (height > kUsualHeight) height = std::max<std::int64_t>(height / 2, kUsualHeight);
  return static_cast<int>(std::min<std::int64_t>(height, tallest_strip(work, plan.method)));
}

// Even bands of at most `most` rows, or of one more where that moves neighbouring bands to other banks of shared
// memory.
int band_height(const FilterWork& work, int most) {
  constexpr std::int64_t kAllBanksBytes = 128;
  const int height = work.y.tile_extent(even_part(work.y.outputs(), most));
  const std::int64_t row_bytes = work.x.extent * work.y.resampling.down * element_bytes(work);
  const bool shares_banks = height * row_bytes % kAllBanksBytes == 0 && row_bytes % kAllBanksBytes != 0;
  return shares_banks && work.y.resampling.up == 1 && height < work.y.outputs() ? height + 1 : height;
}

}  // namespace

bool can_be_staged(const FilterWork& work, FilterMethod method) {
  // A strip keeps a row of inputs in registers for each row of a small filter.
  constexpr int kMostKeptRows = 6;
  if (work.dtype == DType::float64 || work.x.outputs() == 0) return false;
  if (!has_usual_pads_and_factors(work.x) || !has_usual_pads_and_factors(work.y)) return false;
  if (work.has_small_filter() && work.y.taps > kMostKeptRows) return false;
  const Tiling tiling = staged_tiling(work, method);
  if (method == FilterMethod::staged_products) {
    const bool fits_product = tiling.x.outputs <= kProductOutputs && tiling.x.inputs() <= kProductInputs;
    if (element_bytes(work) != 2 || !work.has_small_filter() || !fits_product) return false;
  }
  return block_fits(work, tiling, method);
}

Tiling staged_tiling(const FilterWork& work, FilterMethod method) {
  const std::int64_t out_width = work.x.outputs();
  const int width = even_part(out_width, widest_strip(work, method));
  // With a small filter, a tile advances by as many rows of inputs as one output reads. A tile of a large one is as
  // high as the registers allow, in an image that is taken to be square.
  const auto height = work.has_small_filter() ? static_cast<int>(ceil_div(work.y.taps, work.y.resampling.down))
                                              : even_part(out_width, 6);
  return {.x = work.x.axis(width), .y = work.y.axis(height), .input_pack = 1, .output_pack = 1};
}

StagedBlocks staged_blocks(const FilterWork& work, const FilterPlan& plan, const Device& device) {
  if (!work.has_small_filter()) return blocks_of_height(work, plan, plan.tiling.y.outputs);
  // A multiprocessor of an H200 holds three such blocks. The kernel has a little static shared memory beside them.
  const std::int64_t most_bytes = std::min<std::int64_t>(72 << 10, device.max_shared_bytes_per_block - kMarginBytes);
  for (int most = wanted_height(work, plan, device); most > 1; --most) {
    const StagedBlocks blocks = blocks_of_height(work, plan, band_height(work, most));
    if (blocks.shared_bytes <= most_bytes) return blocks;
  }
  return blocks_of_height(work, plan, work.y.tile_extent(1));
}

}  // namespace cukiln::ops
