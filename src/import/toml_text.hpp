// Writing the values of a manifest.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cukiln {

/// `text` in quotes. Text that is not UTF-8 is a `FormatError`.
std::string toml_string(std::string_view text);

/// `["a", "b"]`.
std::string toml_list(std::vector<std::string> items);

/// The line that gives `key` this list; empty if there are no items.
std::string list_line(std::string_view key, std::vector<std::string> items);

}  // namespace cukiln
