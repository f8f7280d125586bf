// Gives `__LINE__` g++'s value in a call of a macro that spans lines, such as a long `assert`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "source/source_words.hpp"

namespace cukiln {

/// `text` with each such call on its first line, and all else where it was; nothing if it has none. `words` are those
/// of the whole source, and tell which macros lead to `__LINE__`.
std::optional<std::string> with_calls_on_one_line(std::string_view text, const SourceWords& words);

}  // namespace cukiln
