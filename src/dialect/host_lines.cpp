// A value from the table is not a constant expression. So it stands only where none is likely to be needed: as a whole
// argument of a call, alone or within a string, and after the `<<` of a stream.
#include "dialect/host_lines.hpp"

#include <fmt/format.h>

#include <optional>

#include "util/text.hpp"

namespace cukiln {
namespace {

bool is_string(const HostText& text, std::size_t i) {
  return i < text.tokens().size() && text.tokens()[i].text.starts_with('"');
}

// Whether the tokens from `first` to `last` are all of one argument in parentheses.
bool is_argument(const HostText& text, std::size_t first, std::size_t last) {
  if (!text.is_any(first - 1, {"(", ","}) || !text.is_any(last + 1, {")", ","})) return false;
  std::size_t i = first - 1;
  for (; i > 0 && !text.is_any(i, {"(", "[", "{", ";"}); --i) {
    if (text.is_any(i, {")", "]", "}"})) i = std::max<std::size_t>(text.opening_bracket(i), 1);
  }
  return text.is(i, "(");
}

bool statement_needs_constants(const HostText& text, std::size_t i) {
  for (; i > 0 && !text.is_any(i, {";", "{", "}"}); --i) {
    if (text.is_any(i, {"constexpr", "static_assert", "case", "asm", "__asm__", "__attribute__", "sizeof"}))
      return true;
  }
  return false;
}

bool move_number(const HostText& text, std::size_t i, std::size_t entry, HostEdits& edits) {
  const bool is_streamed = text.is(i - 1, "<") && text.is(i - 2, "<");
  if (!is_streamed && !is_argument(text, i, i)) return false;
  edits.replace(i, i + 1, fmt::format("::__cukiln::_line({})", entry));
  return true;
}

// `"at line " "12" "."` becomes `_with_line<0>("" "at line ", "" ".")`.
bool move_string(const HostText& text, std::size_t i, std::size_t entry, HostEdits& edits) {
  std::size_t first = i;
  std::size_t last = i;
  while (is_string(text, first - 1)) --first;
  while (is_string(text, last + 1)) ++last;
  if (!is_argument(text, first, last) || edits.insertions.contains(first)) return false;
  edits.insert_before(first, fmt::format("::__cukiln::_with_line<{}>(\"\"", entry));
  edits.replace(i, i + 1, ", \"\"");
  edits.insert_before(last + 1, ")");
  return true;
}

std::vector<std::size_t> user_tokens(const HostText& text) {
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < text.tokens().size(); ++i) {
    if (text.is_user(i)) indices.push_back(i);
  }
  return indices;
}

}  // namespace

LineUses move_lines_to_table(const HostText& text, const HostText& with_placeholder,
                             const std::function<bool(std::size_t)>& may_move, HostEdits& edits) {
  const std::vector<std::size_t> ours = user_tokens(text);
  const std::vector<std::size_t> theirs = user_tokens(with_placeholder);
  if (ours.size() != theirs.size()) return {.table = {}, .has_fixed_line = true};
  LineUses uses;
  for (std::size_t n = 0; n < ours.size(); ++n) {
    const std::size_t i = ours[n];
    const Token& token = text.tokens()[i];
    const std::string_view other = with_placeholder.tokens()[theirs[n]].text;
    // These give the line of the call.
    if (text.is_any(i, {"__builtin_LINE", "source_location"})) uses.has_fixed_line = true;
    // A line within an identifier only makes that unique.
    if (token.text == other || token.is_word() || !contains(other, kLinePlaceholder) || !may_move(i)) continue;

    const bool is_quoted = is_string(text, i);
    const std::optional<std::uint64_t> line =
        parse_unsigned(is_quoted ? token.text.substr(1, token.text.size() - 2) : token.text);
    const auto move = is_quoted ? move_string : move_number;
    const bool is_only_the_line = other.size() == kLinePlaceholder.size() + (is_quoted ? 2 : 0);
    if (line && is_only_the_line && !statement_needs_constants(text, i) && move(text, i, uses.table.size(), edits)) {
      uses.table.push_back({.file = text.place(i).file, .line = static_cast<std::uint32_t>(*line)});
    } else {
      uses.has_fixed_line = true;
    }
  }
  return uses;
}

}  // namespace cukiln
