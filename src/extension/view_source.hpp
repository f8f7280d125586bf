// Makes the source that the host compiler gets for a host view: the prelude, the view, and CUDA's host functions.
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

/// The compiler gets the two parts as one file.
struct ViewSource {
  std::string prelude;
  /// This part is preprocessed.
  std::string code;
};

/// Host code can call `rsqrtf`, `min` and their like. This writes a source in `dir` that defines them, and returns the
/// arguments by which the preprocessor reads it.
Words write_host_functions_source(const fs::path& dir);

/// `host_functions` is what the preprocessor has made of that source.
ViewSource view_source(const HostText& text, const HostView& view, const LineTable& lines,
                       std::string_view host_functions);

/// The host compiler's flags, without those on warnings and those that would define or include anything a second time.
Words flags_for_view(const Words& flags);

}  // namespace cukiln
