// Turns tokens into text, and text into string literals and back.
#include "preprocessor/token.hpp"

namespace cukiln::pp {

std::string spelling_of(Tokens tokens) {
  std::string text;
  Spacing spacing;
  for (const Token& token : tokens) {
    if (token.is_padding()) spacing.take_padding(token);
    if (token.text.empty()) continue;
    if (spacing.take(token) && !text.empty()) text += ' ';
    text += token.text;
  }
  return text;
}

std::string quoted(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\' || letter == '\n') literal += '\\';
    literal += letter == '\n' ? 'n' : letter;
  }
  return literal + '"';
}

std::string unquoted(std::string_view literal) {
  std::string text;
  for (std::size_t i = literal.find('"') + 1; i + 1 < literal.size(); ++i) {
    if (literal[i] == '\\' && (literal[i + 1] == '"' || literal[i + 1] == '\\')) ++i;
    text += literal[i];
  }
  return text;
}

}  // namespace cukiln::pp
