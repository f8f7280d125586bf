// Splitting, cleaning and parsing text, and the phrases that many messages share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln {

inline constexpr std::string_view kSpaces = " \t\r\n\f\v";

/// The non-empty pieces of `text` between any of `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

std::string_view trim(std::string_view text);

std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// `bytes` with no byte order mark and with LF ending its lines; nothing if they are not text in an 8-bit encoding.
std::optional<std::string> clean_text(std::string bytes);

/// What to say, after a file's name, when `clean_text` gives nothing.
inline constexpr std::string_view kNotText = "is UTF-16 or holds NUL bytes; save it as UTF-8 text";

/// The words of a command line, by the shell's rules for spaces, quotes and backslashes. Nothing is expanded.
std::vector<std::string> shell_words(std::string_view line);

/// The whole of `text` as a decimal number.
std::optional<std::uint64_t> parse_unsigned(std::string_view text);

/// "; did you mean `x`?" for the choice nearest to `word`, or nothing if none is near.
/// The choice is shown after `prefix`.
std::string suggestion(std::string_view word, std::span<const std::string_view> choices, std::string_view prefix = {});

/// `items` with commas between them, cut short with a count after `limit`.
std::string list_text(const std::vector<std::string>& items, std::size_t limit = 20);

/// "1.5 MiB".
std::string size_text(std::uint64_t bytes);

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

template <class Range, class Value>
bool has(const Range& range, const Value& value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

}  // namespace cukiln
