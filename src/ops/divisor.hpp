// Prepares a kernel's division by a multiplication and a shift, after Granlund and Montgomery.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "ops/kernel_structs.hpp"

namespace cukiln::ops {

/// The `Divisor` of kernels/divisor.cuh. One for an index of 64 bits uses only the value.
inline kernel_struct::Divisor divisor(std::int64_t value) {
  const auto narrow = static_cast<std::uint64_t>(std::min<std::int64_t>(value, INT32_MAX));
  return {.value = value,
          .multiplier = (((std::bit_ceil(narrow) - narrow) << 32) / narrow) + 1,
          .shift = std::bit_width(narrow - 1)};
}

}  // namespace cukiln::ops
