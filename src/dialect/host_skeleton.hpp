// Tells, without a preprocessor, whether an edit of a file has changed only device code.
//
// The host view drops the bodies of kernels and device functions. Those bodies are a file's holes, and the rest is its
// skeleton. While the skeleton of every file stays the same, so does the host view, but for the lines that it is on.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "util/codec.hpp"

namespace cukiln {

/// The lines of a file on which the host view drops every body that opens, each with the line of the last closing
/// brace.
using DroppedBodies = std::map<std::uint32_t, std::uint32_t>;

struct Hole {
  /// How many bytes of the skeleton stand before its opening brace.
  std::uint64_t offset = 0;
  /// The line of its closing brace.
  std::uint32_t last_line = 0;
};

void fields(Is<Hole> auto& self, auto&& visit) {
  visit("offset", self.offset);
  visit("last_line", self.last_line);
}

struct Skeleton {
  std::string digest;
  std::vector<Hole> holes;
};

void fields(Is<Skeleton> auto& self, auto&& visit) {
  visit("digest", self.digest);
  visit("holes", self.holes);
}

/// The skeleton of a file's text. A body that the text does not show for certain, such as one that a macro makes or
/// takes, is no hole.
Skeleton skeleton_of(std::string_view text, const DroppedBodies& dropped);

/// The holes of `text`, if it has the skeleton `known`.
std::optional<std::vector<Hole>> match_skeleton(std::string_view text, const Skeleton& known);

/// Where a line outside the holes has gone, now that `before` have become `after`.
std::uint32_t moved_line(std::uint32_t line, const std::vector<Hole>& before, const std::vector<Hole>& after);

}  // namespace cukiln
