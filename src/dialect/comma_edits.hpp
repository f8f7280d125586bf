// Keeps the comma of `, ##__VA_ARGS__` in the calls in which g++ keeps it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "dialect/directive_edits.hpp"
#include "source/source_words.hpp"

namespace cukiln {

/// `text` with a mark in each call that may need one; nothing if it has none. A source that has a mark needs the device
/// view. `words` are those of the whole source.
std::optional<std::string> with_commas_of_gnu(std::string_view text, const SourceWords& words,
                                              GnuExtensions extensions);

}  // namespace cukiln
