// Nothing here depends on the locale.
#include "util/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <numeric>
#include <utility>

namespace cukiln {
namespace {

// The Levenshtein distance, computed one row of its table at a time.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t by_deleting = row[j] + 1;
      const std::size_t by_inserting = row[j - 1] + 1;
      const std::size_t by_replacing = letter == b[j - 1] ? diagonal : diagonal + 1;
      diagonal = std::exchange(row[j], std::min({by_deleting, by_inserting, by_replacing}));
    }
  }
  return row.back();
}

constexpr char kUnquoted = '\0';

// Whether `rest` starts with a backslash that makes the next character literal, inside the quotation mark `quote`.
bool starts_with_escape(std::string_view rest, char quote) {
  if (rest.size() < 2 || rest.front() != '\\') return false;
  if (quote == '"') return contains("\"\\$`", rest.substr(1, 1));
  return quote == kUnquoted;
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) pieces.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::string_view trim(std::string_view text) {
  const std::size_t start = text.find_first_not_of(kSpaces);
  return start == std::string_view::npos ? "" : text.substr(start, text.find_last_not_of(kSpaces) + 1 - start);
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::optional<std::string> clean_text(std::string bytes) {
  const bool is_utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  if (is_utf16 || bytes.find('\0') != std::string::npos) return std::nullopt;
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (bytes.starts_with(kByteOrderMark)) bytes.erase(0, kByteOrderMark.size());
  if (bytes.find('\r') == std::string::npos) return bytes;
  return replace_all(replace_all(bytes, "\r\n", "\n"), "\r", "\n");
}

std::vector<std::string> shell_words(std::string_view line) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = kUnquoted;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    if (quote == kUnquoted && has(kSpaces, letter)) {
      is_in_word = false;
      continue;
    }
    if (!is_in_word) words.emplace_back();
    is_in_word = true;
    if (starts_with_escape(line.substr(i), quote)) {
      words.back() += line[++i];
    } else if (quote == kUnquoted && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else if (letter == quote) {
      quote = kUnquoted;
    } else {
      words.back() += letter;
    }
  }
  return words;
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string suggestion(std::string_view word, std::span<const std::string_view> choices, std::string_view prefix) {
  std::string_view nearest;
  std::size_t least = (word.size() / 2) + 2;
  for (const std::string_view choice : choices) {
    if (const std::size_t distance = edit_distance(word, choice); distance < least) {
      nearest = choice;
      least = distance;
    }
  }
  return nearest.empty() ? "" : fmt::format("; did you mean `{}{}`?", prefix, nearest);
}

std::string list_text(const std::vector<std::string>& items, std::size_t limit) {
  if (items.size() <= limit) return fmt::format("{}", fmt::join(items, ", "));
  return fmt::format("{} and {} more", fmt::join(std::span(items).first(limit), ", "), items.size() - limit);
}

std::string size_text(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  auto value = static_cast<double>(bytes) / 1024;
  std::string_view units = "KMGT";
  for (; value >= 1024 && units.size() > 1; units.remove_prefix(1)) value /= 1024;
  return fmt::format("{:.1f} {}iB", value, units.front());
}

}  // namespace cukiln
