#include "source/includes.hpp"

#include "source/lexer.hpp"

namespace cukiln {
namespace {

// A header's name has no escapes or comments, so it is cut from the text that starts at its first token.
void add_operand(std::string_view text, const Token& first, std::vector<Include>& includes) {
  text.remove_prefix(static_cast<std::size_t>(first.text.data() - text.data()));
  const std::string_view rest = text.substr(0, text.find('\n'));
  const bool quoted = rest.starts_with('"');
  if (!quoted && !rest.starts_with('<')) return;
  const std::size_t end = rest.find(quoted ? '"' : '>', 1);
  if (end != std::string_view::npos && end > 1) includes.push_back({std::string(rest.substr(1, end - 1)), quoted});
}

}  // namespace

std::vector<Include> scan_includes(std::string_view text) {
  std::vector<Include> includes;
  for (const Token& token : lex(text)) {
    if (token.kind != Token::Kind::directive) continue;
    const std::vector<Token> words = lex(token.text.substr(1));
    if (words.size() > 1 && (words[0].is("include") || words[0].is("include_next")))
      add_operand(text, words[1], includes);
    for (std::size_t i = 1; i + 2 < words.size(); ++i) {
      if (words[i].is("__has_include") && words[i + 1].is("(")) add_operand(text, words[i + 2], includes);
    }
  }
  return includes;
}

}  // namespace cukiln
