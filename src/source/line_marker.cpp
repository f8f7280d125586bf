// A `_Pragma` undoes only two of the three escapes, since a `\n` in it belongs to a string of its own.
#include "source/line_marker.hpp"

#include <fmt/format.h>

#include "util/text.hpp"

namespace cukiln {
namespace {

std::string without_escapes(std::string_view literal, std::string_view escaped_letters) {
  std::string text;
  for (std::size_t i = literal.find('"') + 1; i + 1 < literal.size(); ++i) {
    const bool is_escape = literal[i] == '\\' && contains(escaped_letters, literal.substr(i + 1, 1));
    if (is_escape) ++i;
    text += is_escape && literal[i] == 'n' ? '\n' : literal[i];
  }
  return text;
}

}  // namespace

std::string with_escapes(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\' || letter == '\n') escaped += '\\';
    escaped += letter == '\n' ? 'n' : letter;
  }
  return escaped;
}

std::string as_string_literal(std::string_view text) { return fmt::format("\"{}\"", with_escapes(text)); }

std::string text_in_literal(std::string_view literal) { return without_escapes(literal, "\"\\"); }

std::string line_marker(std::size_t line, std::string_view path) {
  return fmt::format("#line {} {}\n", line, as_string_literal(path));
}

std::string path_in_marker(std::string_view literal) { return without_escapes(literal, "\"\\n"); }

}  // namespace cukiln
