// The lexer gives `##` as two tokens, and `...` as three.
#include "source/macro_definition.hpp"

namespace cukiln {

MacroDefinition::MacroDefinition(const Token& directive) {
  const std::vector<Token> words = lex_directive(directive);
  std::size_t next = 2;
  is_function_like = next < words.size() && words[next].is("(") && words[1].text.end() == words[next].text.begin();
  for (bool is_in_list = is_function_like; is_in_list && next < words.size(); ++next) {
    const Token& token = words[next];
    if (token.is_word()) parameters.push_back(token.text);
    if (token.is(".") && !is_variadic && !words[next - 1].is_word()) parameters.emplace_back("__VA_ARGS__");
    is_variadic = is_variadic || token.is(".");
    is_in_list = !token.is(")");
  }
  replacement.assign(words.begin() + static_cast<std::ptrdiff_t>(next), words.end());
}

bool MacroDefinition::is_pasted(std::size_t i) const {
  const bool follows_paste = i >= 2 && replacement[i - 1].is("#") && replacement[i - 2].is("#");
  return follows_paste || (i + 2 < replacement.size() && replacement[i + 1].is("#") && replacement[i + 2].is("#"));
}

bool MacroDefinition::is_stringified(std::size_t i) const {
  return i >= 1 && replacement[i - 1].is("#") && (i == 1 || !replacement[i - 2].is("#"));
}

bool MacroDefinition::may_swallow_comma(std::size_t i) const {
  if (!is_variadic || i < 3 || !replacement[i].is(parameters.back())) return false;
  return replacement[i - 3].is(",") && replacement[i - 2].is("#") && replacement[i - 1].is("#");
}

std::vector<std::size_t> ends_of_macro_arguments(Tokens tokens, std::size_t open) {
  if (open >= tokens.size() || !tokens[open].is("(")) return {};
  std::vector<std::size_t> ends;
  int depth = 0;
  for (std::size_t i = open; i < tokens.size(); ++i) {
    if (tokens[i].is("(")) ++depth;
    if (depth == 1 && (tokens[i].is(",") || tokens[i].is(")"))) ends.push_back(i);
    if (tokens[i].is(")") && --depth == 0) return ends;
  }
  return {};
}

}  // namespace cukiln
