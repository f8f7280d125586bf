// Writes the source that the host compiler gets for a host view: the prelude, the view, and CUDA's host functions.
#pragma once

#include <string>

#include "dialect/host_view.hpp"
#include "extension/flags.hpp"

namespace cukiln {

/// A view's table of the values of `__LINE__`.
struct LineTable {
  /// The text that stands at its start, by which it is found in the library.
  std::string tag;
  std::size_t count = 0;
};

/// How far the values lie from the start of the tag.
inline constexpr std::size_t kLineTagBytes = 36;

/// Writes the files in `dir`, and returns the arguments by which the compiler reads them.
Words write_view_source(const HostText& text, const HostView& view, const LineTable& lines, const fs::path& dir);

/// The host compiler's flags, without those on warnings and those that would define or include anything a second time.
Words flags_for_view(const Words& flags);

}  // namespace cukiln
