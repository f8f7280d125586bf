// The second pass of a gradient that is a sum over rows.
#pragma once

#include <cstdint>
#include <cukiln/kernel.hpp>
#include <span>

namespace cukiln::ops {

Kernel column_sums_kernel(DType dtype);

/// Adds `partials`, [outputs][rows][columns][inner] in the type of arithmetic, into up to 4 `outputs` of [columns].
void sum_columns(std::span<const Tensor> outputs, void* partials, std::int64_t rows, std::int64_t inner, Stream stream);

}  // namespace cukiln::ops
