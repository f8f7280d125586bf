// Checks and launches StyleGAN2's `upfirdn2d`, on [major, height, width, minor]. upfirdn2d_variant.cpp chooses its
// kernel.
#include <cstdlib>

#include "ops/check.hpp"
#include "ops/divisor.hpp"
#include "ops/kernel_structs.hpp"
#include "ops/stylegan_host.hpp"
#include "ops/upfirdn2d_staging.hpp"
#include "ops/upfirdn2d_variant.hpp"
#include "ops/variants.hpp"

namespace cukiln::ops {
namespace {

constexpr int kThreads = 128;

// The first arguments of all three kernels.
struct Operands {
  const Tensor& output;
  const Tensor& input;
  const Tensor& taps;
  kernel_struct::Extents extents;
};

// For blocks that each have `per_block` of `count` equal parts of the work.
kernel_struct::InputShares input_shares(const Tensor& input, std::int64_t per_block, std::int64_t count) {
  const std::int64_t bytes = input.numel() * static_cast<std::int64_t>(dtype_size(input.dtype));
  return {.all = bytes, .each = ceil_div(bytes * per_block, count)};
}

void launch_tiled(const Operands& operands, const FilterPlan& plan, Stream stream) {
  const kernel_struct::Divisor channel_packs = divisor(plan.channel_packs);
  const kernel_struct::Divisor across = divisor(plan.tiles_across);
  const kernel_struct::Divisor down = divisor(plan.tiles_down);
  const kernel_struct::TileGrid grid{
      .channel_packs = fields(channel_packs), .across = fields(across), .down = fields(down), .count = plan.tiles};
  const kernel_struct::InputShares shares = input_shares(operands.input, kThreads, plan.tiles);
  plan.kernel({.grid = ceil_div(plan.tiles, kThreads), .block = kThreads, .stream = stream}, operands.output,
              operands.input, operands.taps, fields(operands.extents), fields(grid), fields(shares));
}

void launch_staged(const Operands& operands, const FilterPlan& plan, const StagedBlocks& blocks, Stream stream) {
  const std::int64_t count = operands.output.shape[0] * blocks.in_plane;
  const kernel_struct::Divisor in_plane = divisor(blocks.in_plane);
  const kernel_struct::Divisor strips = divisor(plan.tiles_across);
  const kernel_struct::Bands bands{.in_plane = fields(in_plane),
                                   .strips = fields(strips),
                                   .count = count,
                                   .in_block = blocks.bands,
                                   .height = blocks.height,
                                   .input_bytes = blocks.input_bytes};
  const Launch launch{.grid = ceil_div(count, blocks.bands),
                      .block = blocks.threads,
                      .shared_bytes = blocks.shared_bytes,
                      .stream = stream};
  plan.kernel(launch, operands.output, operands.input, operands.taps, fields(operands.extents), fields(bands));
}

kernel_struct::Direction for_kernel(const Direction& direction) {
  const Resampling& resampling = direction.resampling;
  return {.taps = direction.taps, .up = resampling.up, .down = resampling.down, .pad = resampling.pad_before};
}

void launch_general(const Operands& operands, const FilterWork& work, const FilterPlan& plan, Stream stream) {
  const kernel_struct::Direction across = for_kernel(work.x);
  const kernel_struct::Direction down = for_kernel(work.y);
  const std::int64_t count = operands.output.numel();
  plan.kernel({.grid = ceil_div(count, kThreads), .block = kThreads, .stream = stream}, operands.output, operands.input,
              operands.taps, fields(operands.extents), fields(across), fields(down), count);
}

}  // namespace

std::int64_t resampled_extent(std::int64_t extent, std::int64_t taps, const Resampling& resampling) {
  const auto require = [](bool holds, std::string_view argument, std::string_view problem) {
    if (!holds) refuse(kUpfirdn2d.name, argument, problem);
  };
  require(resampling.up > 0, "up", "must be above 0");
  require(resampling.down > 0, "down", "must be above 0");
  require(taps > 0, "kernel", "must not be empty");
  require(extent < (1 << 30), "input", "must be less than 2^30 high and wide");
  require(std::abs(std::int64_t{resampling.pad_before}) < (1 << 29), "pad", "must be less than 2^29");
  const std::int64_t room = (extent * resampling.up) + resampling.pad_before + resampling.pad_after - taps;
  require(room >= -resampling.down, "kernel", "is larger than the padded input");
  require(room < (1 << 30), "pad", "makes the input 2^30 high or wide");
  return (room + resampling.down) / resampling.down;
}

void upfirdn2d(const Tensor& output, const Tensor& input, const Tensor& kernel, const Resampling& x,
               const Resampling& y, Stream stream) {
  Call call(kUpfirdn2d, output, input, kernel, x, y, stream);
  call.may_run_on_host(input);
  call.tensor(input).dtype(kReals).shape({kAny, kAny, kAny, kAny}).contiguous();
  call.tensor(kernel).dtype(kReals).shape({kAny, kAny}).contiguous();
  const Expect result = call.tensor(output).dtype(input.dtype);
  const FilterWork work{.dtype = input.dtype,
                        .taps_dtype = kernel.dtype,
                        .aligned_pack = widest_pack(input.dtype, {}, input, output),
                        .major = input.shape[0],
                        .x = {.extent = input.shape[2], .taps = kernel.shape[1], .resampling = x},
                        .y = {.extent = input.shape[1], .taps = kernel.shape[0], .resampling = y},
                        .minor = input.shape[3]};
  result.shape({work.major, work.y.outputs(), work.x.outputs(), work.minor}).contiguous();
  if (output.numel() == 0) return;
  if (call.device() == kHost) {
    call.will_write_on_host(output);
    return upfirdn2d_on_host(output, input, kernel, x, y);
  }

  const FilterPlan plan = plan_upfirdn2d(work);
  const bool has_tiles = plan.method != FilterMethod::general;
  const Operands operands{.output = output,
                          .input = input,
                          .taps = kernel,
                          .extents = {.height = work.y.extent,
                                      .width = work.x.extent,
                                      .minor = work.minor,
                                      .out_height = output.shape[1],
                                      .out_width = output.shape[2],
                                      .shift_x = has_tiles ? work.x.shift(plan.tiling.x) : 0,
                                      .shift_y = has_tiles ? work.y.shift(plan.tiling.y) : 0}};
  switch (plan.method) {
    case FilterMethod::tiled:
      return launch_tiled(operands, plan, stream);
    case FilterMethod::staged:
    case FilterMethod::staged_products:
      return launch_staged(operands, plan, staged_blocks(work, plan, device_info(call.device())), stream);
    case FilterMethod::general:
      return launch_general(operands, work, plan, stream);
  }
}

}  // namespace cukiln::ops
