// Writing a word so that `shell_words` reads it back.
#pragma once

#include <string>
#include <string_view>

#include "util/text.hpp"

namespace cukiln {

/// `word` itself, unless it has a space, a quote or a backslash.
inline std::string shell_quoted(std::string_view word) {
  if (word.find_first_of(" \t\n'\"\\") == std::string_view::npos) return std::string(word);
  return "'" + replace_all(word, "'", R"('\'')") + "'";
}

}  // namespace cukiln
