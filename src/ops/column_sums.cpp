#include "ops/column_sums.hpp"

#include <algorithm>
#include <array>

#include "ops/variants.hpp"

namespace cukiln::ops {

Kernel column_sums_kernel(DType dtype, bool is_packed) {
  return shipped_program("column_sums.cu").kernel("column_sums", {dtype, is_packed ? 4 : 1});
}

void sum_columns(std::span<const Tensor> outputs, void* partials, std::int64_t rows, std::int64_t inner,
                 Stream stream) {
  std::array<Argument, 4> addresses;
  std::ranges::copy(outputs, addresses.begin());
  const std::int64_t columns = outputs.front().numel();
  const bool is_packed = inner == 1 && columns % 4 == 0;
  kernel_of<column_sums_kernel>(outputs.front().dtype, is_packed)({.grid = {ceil_div(columns, 32), std::ssize(outputs)},
                                                                   .block = is_packed ? 256 : 1024,
                                                                   .stream = stream,
                                                                   .pdl = true},
                                                                  by_field({{"at", elements(addresses)}}), partials,
                                                                  rows, columns, inner);
}

}  // namespace cukiln::ops
