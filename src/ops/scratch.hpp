// Lays out several arrays in the one allocation that an operator may make.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "ops/variants.hpp"

namespace cukiln::ops {

/// Makes one allocation for arrays of these sizes in bytes, and returns where each starts.
template <std::size_t kCount>
std::array<void*, kCount> allocate_arrays(const Allocate& allocate, const std::array<std::int64_t, kCount>& sizes) {
  std::int64_t total = 0;
  for (const std::int64_t size : sizes) total += round_up(size, kPackBytes);
  auto* next = static_cast<std::byte*>(allocate(total));
  std::array<void*, kCount> starts{};
  for (std::size_t i = 0; i < kCount; ++i) {
    starts.at(i) = next;
    next += round_up(sizes.at(i), kPackBytes);
  }
  return starts;
}

}  // namespace cukiln::ops
