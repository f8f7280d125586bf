// Splits batches among machines that never talk to each other. Each works out the same split, and takes its own share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "resolve/batch_plan.hpp"

namespace cukiln {

struct Shard {
  /// It counts from 1.
  std::uint32_t number = 1;
  std::uint32_t count = 1;
};

/// "2/8". Any other text is an `ArgumentError`.
Shard parse_shard(std::string_view text);

/// Removes the batches of the other shards. Returns a digest of all the batches and of their split, by which two shards
/// can tell that they were given the same work.
std::string keep_only_shard(std::vector<Batch>& batches, const Shard& shard);

}  // namespace cukiln
