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

// The position builtins, and the macros that may expand to one.
std::vector<std::string_view> position_words(const Definitions& definitions) {
  std::vector<std::string_view> words(kPositionBuiltins.begin(), kPositionBuiltins.end());
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (const auto& [name, definition] : definitions) {
      if (contains(definition, words[i]) && !has(words, name)) words.push_back(name);
    }
  }
  return words;
}

bool has_outside_directives(std::string_view text, std::span<const std::string_view> words) {
  if (std::ranges::none_of(words, [&](std::string_view word) { return contains(text, word); })) return false;
  bool is_found = false;
  for_each_token(text, [&](const Token& token) { is_found = is_found || has(words, token.text); });
  return is_found;
}

bool may_expand_to_line(std::vector<std::string_view> pending, const Definitions& definitions) {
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

}  // namespace

bool may_depend_on_positions(std::string_view text, std::span<const std::string> headers, Movement movement) {
  Definitions definitions;
  add_definitions(text, definitions);
  for (const std::string& header : headers) add_definitions(header, definitions);

  // libcu++ always defines macros for the builtins, and few of its headers use them.
  const std::vector<std::string_view> positions = position_words(definitions);
  const auto asks_for_position = [&](std::string_view header) { return has_outside_directives(header, positions); };
  std::vector<std::string_view> words;
  add_words(text, words);
  if (std::ranges::any_of(headers, asks_for_position)) return true;
  if (std::ranges::find_first_of(words, positions) != words.end()) return true;
  return movement == Movement::to_other_lines && may_expand_to_line(std::move(words), definitions);
}

}  // namespace cukiln
