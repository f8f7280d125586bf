// The headers that were left out would have defined macros whose values cannot be known. The tests of those can be
// forced each way, for the caller to see whether device code depends on them.
#include "dialect/conditionals.hpp"

#include <algorithm>

#include "source/lexer.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// Calls `visit(directive, words, line)` for each directive that has a name.
template <class Visit>
void each_directive(std::string_view text, const Visit& visit) {
  std::size_t line = 1;
  std::size_t counted = 0;
  for_each_token(text, [&](const Token& token) {
    if (token.kind != Token::Kind::directive) return;
    line += std::ranges::count(text.substr(counted, offset_in(text, token.text) - counted), '\n');
    counted = offset_in(text, token.text);
    if (const std::vector<Token> words = lex_directive(token); !words.empty()) visit(token.text, words, line);
  });
}

const Token* unknown_in(Tokens words, const IsUnknown& is_unknown) {
  const auto found =
      std::ranges::find_if(words, [&](const Token& word) { return word.is_word() && is_unknown(word.text); });
  return found == words.end() ? nullptr : &*found;
}

bool is_test(const Token& name) { return name.is("if") || name.is("elif") || name.is("ifdef") || name.is("ifndef"); }

// Whether `&&` or `||`, which the lexer gives as two tokens, starts at `i`.
bool is_junction(Tokens words, std::size_t i) {
  return i + 1 < words.size() && (words[i].is("&") || words[i].is("|")) && words[i + 1].is(words[i].text);
}

// The index of the next junction outside all brackets, or the count of words.
std::size_t end_of_operand(Tokens words, std::size_t i) {
  for (; i < words.size() && !is_junction(words, i); ++i) {
    if (opens_bracket(words[i])) i = closing_bracket(words, i);
  }
  return std::min(i, words.size());
}

// The text from the first token to the last, on one line.
std::string text_of(Tokens tokens) {
  const std::string_view text(tokens.front().text.begin(), tokens.back().text.end());
  return replace_all(text, "\\\n", " ");
}

// Puts `value` for each operand of `&&` and `||` that has an unknown macro. The others still rule out what they would.
std::string forced_test(Tokens words, const IsUnknown& is_unknown, std::string_view value) {
  std::string test = words[0].is("elif") ? "#elif " : "#if ";
  for (std::size_t start = 1;;) {
    const std::size_t end = end_of_operand(words, start);
    const Tokens operand = words.subspan(start, end - start);
    const bool is_known = !operand.empty() && unknown_in(operand, is_unknown) == nullptr;
    test += is_known ? text_of(operand) : std::string(value);
    if (end == words.size()) return test;
    test += words[end].is("&") ? " && " : " || ";
    start = end + 2;
  }
}

}  // namespace

std::vector<std::pair<std::string_view, std::vector<std::string_view>>> scan_defines(std::string_view text) {
  std::vector<std::pair<std::string_view, std::vector<std::string_view>>> defines;
  each_directive(text, [&](std::string_view /*directive*/, Tokens words, std::size_t /*line*/) {
    if (words.size() < 2 || !words[0].is("define")) return;
    std::vector<std::string_view> replacement;
    for (const Token& word : words.subspan(2)) replacement.push_back(word.text);
    defines.emplace_back(words[1].text, std::move(replacement));
  });
  return defines;
}

std::vector<UndecidableTest> find_undecidable_tests(std::string_view text, const IsUnknown& is_unknown) {
  std::vector<UndecidableTest> tests;
  each_directive(text, [&](std::string_view /*directive*/, Tokens words, std::size_t line) {
    if (!is_test(words[0])) return;
    if (const Token* macro = unknown_in(words, is_unknown))
      tests.push_back({.line = line, .macro = std::string(macro->text)});
  });
  return tests;
}

std::string with_tests_forced(std::string_view text, const IsUnknown& is_unknown,
                              std::optional<std::size_t> true_line) {
  std::string result;
  std::size_t copied = 0;
  each_directive(text, [&](std::string_view directive, Tokens words, std::size_t line) {
    const bool is_undecidable = is_test(words[0]) && unknown_in(words, is_unknown) != nullptr;
    if (!is_undecidable && !words[0].is("error")) return;
    const std::string_view value = line == true_line ? "1" : "0";
    const std::string replacement = is_undecidable ? forced_test(words, is_unknown, value) : "";
    result.append(text.substr(copied, offset_in(text, directive) - copied)).append(replacement);
    result.append(std::ranges::count(directive, '\n') - std::ranges::count(replacement, '\n'), '\n');
    copied = offset_in(text, directive) + directive.size();
  });
  return result.append(text.substr(copied));
}

}  // namespace cukiln
