// The second pass of a gradient that is a sum over rows. The first pass leaves a partial sum for each group of rows,
// and this one adds them in a fixed order, so the result is deterministic.
#pragma once

#include <cstdint>
#include <cukiln/kernel.hpp>
#include <cukiln/ops/common.hpp>
#include <span>

namespace cukiln::ops {

inline constexpr std::size_t kMostColumnSums = 4;

/// Partial sums on the device, as [outputs][rows][columns][inner] in the type of arithmetic.
struct PartialSums {
  void* data;
  std::int64_t rows;
  std::int64_t inner = 1;
};

/// The kernel that `sum_columns` launches.
const Kernel& column_sums_kernel(DType dtype, std::int64_t columns, std::int64_t inner);

/// Adds `partials` over their rows and their inner dimension, into up to `kMostColumnSums` `outputs` of [columns].
/// One at least must be given. The partial sums of an absent one are not read.
void sum_columns(std::span<const Optional> outputs, const PartialSums& partials, Stream stream);

}  // namespace cukiln::ops
