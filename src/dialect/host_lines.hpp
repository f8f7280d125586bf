// Keeps the values of `__LINE__` out of the host view, so that a line added to a kernel rebuilds no host code.
//
// Checks such as `TORCH_CHECK` put `__LINE__` in host code, where it changes with every line that is added above. Such
// a use is made to read a table, which is filled in after the link. The uses are found by comparing the preprocessed
// file with a second one in which `__LINE__` is `kLinePlaceholder`.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "dialect/host_text.hpp"

namespace cukiln {

inline constexpr std::string_view kLinePlaceholder = "__cukiln_line_placeholder";

struct LineUses {
  /// The value of each entry of the table, with the file that it is a line of.
  std::vector<HostText::Place> table;
  /// Whether the view holds a line that an edit of device code could move, as a template argument does.
  bool has_fixed_line = false;
};

/// Adds the edits by which `text` reads the table. `may_move` says whether a token is host code that lies below
/// device code.
LineUses move_lines_to_table(const HostText& text, const HostText& with_placeholder,
                             const std::function<bool(std::size_t)>& may_move, HostEdits& edits);

}  // namespace cukiln
