// Follows words through the definitions of macros. A macro that pastes could make any word, and so counts as
// `__LINE__`.
#include "compiler/line_macros.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "source/includes.hpp"
#include "source/lexer.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// `assert` is the one macro in NVRTC's own header that expands to `__LINE__`.
constexpr auto kLineMacros = std::to_array<std::string_view>({"__LINE__", "assert"});

// In a default argument, these give the position of the call, which has no word that shows it.
constexpr auto kPositionBuiltins =
    std::to_array<std::string_view>({"__builtin_LINE", "__builtin_COLUMN", "__builtin_source_location"});

using Definitions = std::unordered_multimap<std::string_view, std::string_view>;

void add_definitions(std::string_view text, Definitions& definitions) {
  for (const std::string_view definition : scan_directives(text).definitions) {
    const std::vector<Token> tokens = lex(definition);
    if (!tokens.empty()) definitions.emplace(tokens.front().text, definition);
  }
}

void add_words(std::string_view text, std::vector<std::string_view>& words) {
  for_each_token(text, [&](const Token& token) {
    if (token.is_word()) words.push_back(token.text);
    if (token.kind == Token::Kind::directive) add_words(token.text.substr(1), words);
  });
}

bool has_position_builtin(std::string_view text) {
  return std::ranges::any_of(kPositionBuiltins, [&](std::string_view word) { return contains(text, word); });
}

}  // namespace

bool may_depend_on_lines(std::string_view text, std::span<const std::string> headers) {
  if (has_position_builtin(text) || std::ranges::any_of(headers, has_position_builtin)) return true;
  Definitions definitions;
  add_definitions(text, definitions);
  for (const std::string& header : headers) add_definitions(header, definitions);

  std::vector<std::string_view> pending;
  add_words(text, pending);
  std::unordered_set<std::string_view> seen;
  while (!pending.empty()) {
    const std::string_view word = pending.back();
    pending.pop_back();
    if (has(kLineMacros, word)) return true;
    if (!seen.insert(word).second) continue;
    const auto [first, last] = definitions.equal_range(word);
    for (auto definition = first; definition != last; ++definition) {
      if (contains(definition->second, "##") || contains(definition->second, "%:%:")) return true;
      add_words(definition->second, pending);
    }
  }
  return false;
}

}  // namespace cukiln
