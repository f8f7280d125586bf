// Turns text into string literals and back, as `#line` and `_Pragma` need.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cukiln {

/// `text` with each quote, backslash and line break escaped.
std::string with_escapes(std::string_view text);

/// `text` as a string literal.
std::string as_string_literal(std::string_view text);

/// What is between the quotes of a string literal, without the backslashes before quotes and backslashes.
std::string text_in_literal(std::string_view literal);

/// The directive, and its line break, that makes the next line count as `line` of `path`.
std::string line_marker(std::size_t line, std::string_view path);

/// The path that the string literal of such a directive names.
std::string path_in_marker(std::string_view literal);

}  // namespace cukiln
