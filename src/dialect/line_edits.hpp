// Gives `__LINE__` g++'s value in a call of a macro that spans lines, such as a long `assert`, and after a `\`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "source/source_words.hpp"

namespace cukiln {

/// `text` with each such call put on its first line or marked, and all else where it was; nothing if it has none.
/// `words` are those of the whole source, and tell which macros lead to `__LINE__`.
std::optional<std::string> with_line_numbers_of_gnu(std::string_view text, const SourceWords& words);

/// Whether an `#if` needs the number that `__LINE__` gives, so that no mark can stand in its place.
bool is_line_tested(const SourceWords& words);

}  // namespace cukiln
