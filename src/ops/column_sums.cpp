// Launches kernels/column_sums.cu, with a block for each 32 columns of each output.
#include "ops/column_sums.hpp"

#include <algorithm>
#include <array>

#include "ops/variants.hpp"

namespace cukiln::ops {
namespace {

constexpr int kBlockColumns = 32;
constexpr int kBlockElements = 1024;

// The columns that a thread takes.
int column_pack(std::int64_t columns, std::int64_t inner) { return inner == 1 && columns % 4 == 0 ? 4 : 1; }

Kernel make_kernel(DType dtype, int pack) {
  return shipped_program("column_sums.cu").kernel("column_sums", {dtype, pack});
}

}  // namespace

const Kernel& column_sums_kernel(DType dtype, std::int64_t columns, std::int64_t inner) {
  return memoized<make_kernel>(dtype, column_pack(columns, inner));
}

void sum_columns(std::span<const Optional> outputs, const PartialSums& partials, Stream stream) {
  while (!outputs.back()) outputs = outputs.first(outputs.size() - 1);
  const Tensor model = outputs.back().value_or(Tensor{});
  std::array<Argument, kMostColumnSums> addresses;
  std::ranges::copy(outputs, addresses.begin());
  const std::int64_t columns = model.numel();
  const Launch launch{.grid = {ceil_div(columns, kBlockColumns), std::ssize(outputs)},
                      .block = kBlockElements / column_pack(columns, partials.inner),
                      .stream = stream,
                      .pdl = true};
  const Kernel& kernel = column_sums_kernel(model.dtype, columns, partials.inner);
  kernel(launch, by_field({{"at", elements(addresses)}}), partials.data, partials.rows, columns, partials.inner);
}

}  // namespace cukiln::ops
