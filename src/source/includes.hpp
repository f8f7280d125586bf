#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cukiln {

/// A header that a file names.
struct Include {
  std::string name;
  /// Written with quotes, and so looked for beside the file first.
  bool quoted = false;

  bool operator==(const Include&) const = default;
};

/// The headers that `text` spells out in `#include` and `__has_include`, in every `#if` branch. This only decides what
/// a program reads as it is made; what a kernel depends on is learnt from the compiler.
std::vector<Include> scan_includes(std::string_view text);

}  // namespace cukiln
