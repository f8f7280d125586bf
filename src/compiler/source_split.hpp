// Divides a source into a head, which brings in its headers, and a tail, which has its own code.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "source/snapshot.hpp"

namespace cukiln {

/// Compiling `head` and then `tail` means the same as compiling the source, with the same files and lines in messages.
struct SourceSplit {
  std::string head;
  /// Heads with equal keys leave the compiler in the same state, given the same flags and the same headers.
  std::string head_key;
  /// It starts with a `#line`.
  std::string tail;
};

/// Splits `source`, which is that of `snapshot` as the compiler is to see it, after the last include that comes
/// before any code. Nothing if it has none.
std::optional<SourceSplit> split_after_includes(const Snapshot& snapshot, std::string_view source);

}  // namespace cukiln
