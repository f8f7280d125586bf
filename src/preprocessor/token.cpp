// Turns tokens into text.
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

}  // namespace cukiln::pp
