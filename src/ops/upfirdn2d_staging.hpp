// The tiles and the blocks of kernels/upfirdn2d_staged.cu, which says what bands and strips are.
#pragma once

#include <cstdint>
#include <cukiln/device.hpp>

#include "ops/upfirdn2d_variant.hpp"

namespace cukiln::ops {

/// For work on planes. `method` is one of the two staged ones.
bool can_be_staged(const FilterWork& work, FilterMethod method);
Tiling staged_tiling(const FilterWork& work, FilterMethod method);

/// Each block has `bands` consecutive bands, and a band is `height` whole rows of outputs.
struct StagedBlocks {
  std::int64_t height;
  std::int64_t bands;
  std::int64_t threads;
  /// The bands of a plane.
  std::int64_t in_plane;
  /// The shared memory that is set aside for the inputs, and all of it.
  std::int64_t input_bytes;
  std::int64_t shared_bytes;
};

StagedBlocks staged_blocks(const FilterWork& work, const FilterPlan& plan, const Device& device);

}  // namespace cukiln::ops
