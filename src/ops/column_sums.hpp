// The second pass of a gradient that is a sum over rows.
#pragma once

#include <cstdint>
#include <cukiln/kernel.hpp>
#include <span>

namespace cukiln::ops {

/// The columns that a thread takes.
inline int column_pack(std::int64_t columns, std::int64_t inner) { return inner == 1 && columns % 4 == 0 ? 4 : 1; }

Kernel column_sums_kernel(DType dtype, int pack);

/// Adds `partials`, [outputs][rows][columns][inner] in the type of arithmetic, into up to 4 `outputs` of [columns].
void sum_columns(std::span<const Tensor> outputs, void* partials, std::int64_t rows, std::int64_t inner, Stream stream);

}  // namespace cukiln::ops
