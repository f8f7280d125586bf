// Each file is lexed once, and the sets keep views into its text.
#include "source/source_words.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <vector>

#include "util/text.hpp"

namespace cukiln {
namespace {

// Follows the tokens of a file, and finds the name in `typedef long long NAME;` and in `using NAME = long long;`.
class AliasFinder {
 public:
  // Returns the name that `token` shows to be declared; empty if there is none.
  std::string_view take(const Token& token) {
    if (token.is("{")) ++brace_depth_;
    if (token.is("}")) --brace_depth_;
    const bool ends_declarator = is_in_typedef_ && (token.is(";") || token.is(","));
    const bool ends_alias_name = token.is("=") && before_last_ == "using";
    const std::string_view name = brace_depth_ == 0 && (ends_declarator || ends_alias_name) ? last_ : "";
    if (token.is("typedef") || token.is(";")) is_in_typedef_ = token.is("typedef");
    before_last_ = last_;
    last_ = token.text;
    return name;
  }

 private:
  int brace_depth_ = 0;
  bool is_in_typedef_ = false;
  std::string_view last_;
  std::string_view before_last_;
};

// The name of the header that starts at `token`, in quotes or angle brackets; empty if none does.
std::string_view header_at(const Token& directive, const Token& token) {
  if (!token.is("<") && !token.text.starts_with('"')) return {};
  const std::string_view rest = directive.text.substr(offset_in(directive.text, token.text) + 1);
  const std::size_t end = rest.find_first_of(" \t\n>\"");
  return end != std::string_view::npos && rest[end] == (token.is("<") ? '>' : '"') ? rest.substr(0, end) : "";
}

// `cuda::std` is another namespace, and NVRTC has `std::move` and `std::forward` built in. Their users should not pay
// for the stand-ins. A call of the algorithm `std::move` then fails as it is written, and compiles in the device view.
bool is_std_of_nvidia(std::string_view text, const Token& word) {
  if (!word.is("std")) return false;
  const std::size_t at = offset_in(text, word.text);
  const std::string_view rest = text.substr(at);
  return text.substr(0, at).ends_with("cuda::") || rest.starts_with("std::move(") || rest.starts_with("std::forward<");
}

// The name of the pragma in `_Pragma("push_macro(...)")` counts as a word, since NVRTC's preprocessor may lack it.
constexpr std::string_view kPushMacro = "push_macro";

bool is_push_macro_string(const Token& token) {
  return token.text.starts_with('"') && token.text.substr(1).starts_with(kPushMacro);
}

// To g++, every signed number in an `#if` has 64 bits. NVRTC gives a literal the type that it would have in code.
bool is_doubtful_literal(const Token& token) {
  if (token.kind != Token::Kind::literal) return false;
  if (token.text.ends_with('\'')) return !token.text.starts_with('\'');
  if (!token.text.starts_with('0') || token.text.find_first_of("uUlL.") != std::string_view::npos) return false;
  const std::string digits = replace_all(token.text, "'", "");
  const bool is_binary = digits.starts_with("0b") || digits.starts_with("0B");
  const std::uint64_t value = std::strtoull(digits.c_str() + (is_binary ? 2 : 0), nullptr, is_binary ? 2 : 0);
  return std::bit_width(value) == 32;
}

}  // namespace

void SourceWords::add(const SourcePtr& file) {
  if (by_file_.contains(file)) return;
  Words& of_file = by_file_[file];
  AliasFinder aliases;
  for_each_token(file->text, [&](const Token& token) {
    if (token.kind == Token::Kind::directive) return add_directive(token, of_file);
    if (token.is_word() && !is_std_of_nvidia(file->text, token)) of_file.insert(token.text);
    if (is_push_macro_string(token)) of_file.insert(kPushMacro);
    if (const std::string_view name = aliases.take(token); !name.empty()) global_aliases_.insert(name);
  });
  all_.insert(of_file.begin(), of_file.end());
}

void SourceWords::add_directive(const Token& directive, Words& of_file) {
  const std::vector<Token> tokens = lex_directive(directive);
  if (tokens.empty() || tokens[0].is("error") || tokens[0].is("warning")) return;
  const bool is_include = tokens[0].is("include");
  if (is_include && tokens.size() > 1) included_headers_.insert(header_at(directive, tokens[1]));
  if (is_include && (tokens.size() < 2 || !tokens[1].is_word())) return;

  if (tokens[0].is("define") && tokens.size() > 1) add_definition(tokens);
  if (tokens[0].is("if") || tokens[0].is("elif") || tokens[0].is("line")) add_condition(tokens);

  const bool is_test = tokens[0].text.starts_with("if") || tokens[0].text.starts_with("elif");
  bool tests_headers = tokens[0].is("if") || tokens[0].is("elif");
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.is_word()) {
      of_file.insert(token.text);
      in_directives_.insert(token.text);
      if (is_test) in_tests_.insert(token.text);
    }
    if (is_push_macro_string(token)) of_file.insert(kPushMacro);
    if (token.is("__has_include") && i + 2 < tokens.size() && tokens[i + 1].is("(")) {
      tests_headers = true;
      has_computed_test_ = has_computed_test_ || tokens[i + 2].is_word();
    }
    if (const std::string_view header = header_at(directive, token); !header.empty())
      (tests_headers ? tested_headers_ : defined_headers_).insert(header);
  }
}

void SourceWords::add_definition(Tokens tokens) {
  const std::string_view macro = tokens[1].text;
  // Libraries define keywords such as `static_assert` only for compilers that lack them.
  if (is_keyword(macro)) return;
  std::vector<std::string_view>& its_words = words_of_macro_[macro];
  const bool is_function_like = tokens.size() > 2 && tokens[2].is("(") && macro.end() == tokens[2].text.begin();
  const Tokens parameters = tokens.subspan(2, is_function_like ? closing_bracket(tokens, 2) - 2 : 0);
  int depth = 0;
  for (std::size_t i = 2; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.is("(")) ++depth;
    if (token.is(")") && depth > 0) --depth;
    if (token.is_word() && std::ranges::find(parameters, token.text, &Token::text) == parameters.end()) {
      macros_with_word_[token.text].push_back(macro);
      its_words.push_back(token.text);
    }
    if (token.kind == Token::Kind::literal) its_words.push_back(kLiteral);
    if (is_doubtful_literal(token)) macros_with_word_[kDoubtfulLiteral].push_back(macro);
    if (token.is_word() && tokens[i - 1].is("#") && !tokens[i - 2].is("#"))
      macros_with_word_[kStringify].push_back(macro);
    if (token.is("#") && tokens[i - 1].is("#"))
      macros_with_word_[tokens[i - 2].is(",") ? kCommaAndPaste : kPaste].push_back(macro);
  }
  has_unclosed_macro_ = has_unclosed_macro_ || depth > 0;
}

void SourceWords::add_condition(Tokens tokens) {
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    const std::size_t before = i > 1 && tokens[i - 1].is("(") ? i - 2 : i - 1;
    if (tokens[i].is_word() && !tokens[before].is("defined")) in_conditions_.insert(tokens[i].text);
    if (is_doubtful_literal(tokens[i])) in_conditions_.insert(kDoubtfulLiteral);
  }
}

bool SourceWords::has_condition_on(std::span<const std::string_view> words) const {
  return std::ranges::any_of(with_macros_that_lead_to(words),
                             [&](std::string_view word) { return in_conditions_.contains(word); });
}

SourceWords::Words SourceWords::pasted_in_conditions() const {
  if (!has_condition_on(std::array{kPaste})) return {};
  return with_words_of_expansions({in_conditions_.begin(), in_conditions_.end()});
}

SourceWords::Words SourceWords::with_words_of_expansions(std::vector<std::string_view> words) const {
  Words found;
  while (!words.empty()) {
    const std::string_view word = words.back();
    words.pop_back();
    const auto macro = words_of_macro_.find(word);
    if (found.insert(word).second && macro != words_of_macro_.end())
      std::ranges::copy(macro->second, std::back_inserter(words));
  }
  return found;
}

std::span<const std::string_view> SourceWords::macros_with(std::string_view word) const {
  const auto macros = macros_with_word_.find(word);
  if (macros == macros_with_word_.end()) return {};
  return macros->second;
}

SourceWords::Words SourceWords::with_macros_that_lead_to(std::span<const std::string_view> words) const {
  Words found;
  std::vector<std::string_view> pending(words.begin(), words.end());
  while (!pending.empty()) {
    const std::string_view word = pending.back();
    pending.pop_back();
    if (found.insert(word).second) std::ranges::copy(macros_with(word), std::back_inserter(pending));
  }
  return found;
}

bool SourceWords::may_test_for(std::string_view header) const {
  return tested_headers_.contains(header) || (has_computed_test_ && defined_headers_.contains(header));
}

bool has_unconditional_launch(std::string_view text) {
  if (text.find("<<<") == std::string_view::npos) return false;
  int depth = 0;
  bool is_found = false;
  for_each_token(text, [&](const Token& token) {
    if (token.kind == Token::Kind::directive) {
      const std::vector<Token> words = lex_directive(token);
      if (!words.empty() && words[0].text.starts_with("if")) ++depth;
      if (!words.empty() && words[0].is("endif")) --depth;
    } else if (depth == 0 && text.substr(offset_in(text, token.text)).starts_with("<<<")) {
      is_found = true;
    }
  });
  return is_found;
}

}  // namespace cukiln
