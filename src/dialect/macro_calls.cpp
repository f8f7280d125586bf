// The two preprocessors differ in two things, apart from a few in the expression of an `#if`.
//
// To g++, `__LINE__` is the line of the word in the file that has expanded to it. To NVRTC, it is the line of the last
// bracket of the outermost call, and lines that a `\` or a raw string joins count as their first.
//
// NVRTC drops the comma of `, ##__VA_ARGS__` whenever the variable arguments are empty. g++ drops it only if they are
// absent, as in `F(1)`. It keeps it in `F(1,)`, and under `-std` also in `G()`, where `...` is the only parameter.
//
// Only cukiln's preprocessor marks the strings that are made of imitated macros; see imitated_macros.hpp. And only
// its output shows a name that `##` makes, which function_uses.hpp may be looking for.
//
// NVIDIA's headers are not scanned for their macros, so any name before a parenthesis counts as a call of one.
#include "dialect/macro_calls.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

#include "dialect/function_uses.hpp"
#include "dialect/host_functions.hpp"
#include "dialect/splicer.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Words = SourceWords::Words;

// `__LINE__`, and the stand-ins' macros that lead to it. Those also make a string of their argument.
constexpr auto kLineMacros = std::to_array<std::string_view>(
    {"__LINE__", "assert", "CUDA_KERNEL_ASSERT", "CUDA_KERNEL_ASSERT_MSG", "CUDA_KERNEL_ASSERT_PRINTF"});

// `##`, and the stand-ins' macros that paste their arguments.
constexpr auto kPastingMacros =
    std::to_array<std::string_view>({SourceWords::kPaste, "__CONCAT", "C10_CONCATENATE", "C10_CONCATENATE_IMPL"});

bool has_one_of(Tokens tokens, const Words& words) {
  return std::ranges::any_of(tokens, [&](const Token& token) { return words.contains(token.text); });
}

std::string_view text_of(Tokens tokens) { return {tokens.front().text.begin(), tokens.back().text.end()}; }

// The token after the `)` that closes the `(` at `open`; the count of tokens if none does.
std::size_t after_parentheses(Tokens tokens, std::size_t open) {
  for (int depth = 0; open < tokens.size(); ++open) {
    if (tokens[open].is("(")) ++depth;
    if (tokens[open].is(")") && --depth == 0) return open + 1;
  }
  return tokens.size();
}

// The token at `start`, and if it is a name, all the lists of arguments after it. In `F(a)(b)`, the first call may
// expand to the name of another macro.
Tokens call_at(Tokens tokens, std::size_t start) {
  std::size_t end = start + 1;
  const bool is_called = end < tokens.size() && tokens[end].is("(");
  if (is_called && tokens[start].is_word() && !is_keyword(tokens[start].text)) {
    while (end < tokens.size() && tokens[end].is("(")) end = after_parentheses(tokens, end);
  }
  return tokens.subspan(start, end - start);
}

// Whether all of a call that spans lines may go on its first, where every use of `__LINE__` in it is.
bool can_move(Tokens call, const Words& line_macros) {
  const std::string_view written = text_of(call);
  const std::size_t first_break = written.find('\n');
  if (first_break == std::string_view::npos || !line_macros.contains(call.front().text)) return false;
  const auto must_stay = [&](const Token& token) {
    const bool is_later_use = offset_in(written, token.text) > first_break && line_macros.contains(token.text);
    return is_later_use || token.kind == Token::Kind::directive || contains(token.text, "\n");
  };
  return !contains(written, "\\\n") && std::ranges::none_of(call, must_stay);
}

// Comments and line breaks become one space, which is also what `#` makes of them.
std::string on_one_line(Tokens call) {
  std::string line;
  const char* end_of_last = call.front().text.data();
  for (const Token& token : call) {
    if (token.text.data() != end_of_last) line += ' ';
    line += token.text;
    end_of_last = token.text.data() + token.text.size();
  }
  return line;
}

// Whether a `\` or a raw string joins the line of the token at `i` to the one before.
bool is_on_joined_line(std::string_view text, Tokens tokens, std::size_t i) {
  const std::size_t last_break = text.rfind('\n', offset_in(text, tokens[i].text));
  if (last_break == std::string_view::npos) return false;
  const auto ends_before_break = [&](const Token& token) {
    return offset_in(text, token.text) + token.text.size() <= last_break;
  };
  const Token& first_on_line = *std::ranges::partition_point(tokens.first(i + 1), ends_before_break);
  return text.substr(0, last_break).ends_with('\\') || offset_in(text, first_on_line.text) < last_break;
}

// g++ expands the operand of such a `defined` with the rest of the argument.
bool has_defined_in_argument(Tokens directive) {
  for (std::size_t i = 1; i < directive.size();) {
    const Tokens call = call_at(directive, i);
    if (std::ranges::any_of(call.subspan(1), [](const Token& token) { return token.is("defined"); })) return true;
    i += call.size();
  }
  return false;
}

Words words_of_expansion(Tokens call, const SourceWords& words) {
  std::vector<std::string_view> written;
  for (const Token& token : call) written.push_back(token.text);
  return words.with_words_of_expansions(std::move(written));
}

// The macros by which libraries pass arguments on are reserved names, or have capitals and an underscore.
bool is_spelled_as_librarys_macro(std::string_view word) {
  const auto is_small = [](unsigned char letter) { return std::islower(letter) != 0; };
  return word.starts_with('_') || (contains(word, "_") && std::ranges::none_of(word, is_small));
}

// The scan does not know which number a macro gives. Only one of the source's own could end in letters, as `64l` does.
bool may_be_number_from(std::string_view text, const Words& pieces) {
  const auto is_digit = [](unsigned char letter) { return std::isdigit(letter) != 0; };
  return is_digit(text.front()) && (std::ranges::all_of(text, is_digit) || pieces.contains(SourceWords::kLiteral));
}

// Whether `name` can be put together from two or more of `pieces`, and from numbers.
bool can_be_pasted(std::string_view name, const Words& pieces) {
  std::vector<bool> is_reached(name.size() + 1);
  is_reached[0] = true;
  for (std::size_t start = 0; start < name.size(); ++start) {
    for (std::size_t end = start + 1; is_reached[start] && end <= name.size(); ++end) {
      const std::string_view piece = name.substr(start, end - start);
      if (piece != name && (pieces.contains(piece) || may_be_number_from(piece, pieces))) is_reached[end] = true;
    }
  }
  return is_reached.back();
}

}  // namespace

Words find_line_macros(const SourceWords& words) { return words.with_macros_that_lead_to(kLineMacros); }

std::optional<std::string> with_calls_on_one_line(std::string_view text, const Words& line_macros) {
  if (std::ranges::none_of(line_macros, [&](std::string_view macro) { return contains(text, macro); }))
    return std::nullopt;
  const std::vector<Token> tokens = lex(text);
  Splicer splicer(text);
  for (std::size_t i = 0; i < tokens.size();) {
    const Tokens call = call_at(tokens, i);
    i += call.size();
    if (call.size() == 1 || !can_move(call, line_macros)) continue;
    const std::string_view written = text_of(call);
    splicer.replace(written, on_one_line(call).append(std::ranges::count(written, '\n'), '\n'));
  }
  return splicer.finish();
}

bool may_conditions_differ(const SourceWords& words) {
  return words.has_condition_on(std::array{SourceWords::kPaste, SourceWords::kDoubtfulLiteral}) ||
         words.has_condition_on(words.macros_with("defined"));
}

MacroCallCheck::MacroCallCheck(const SourceWords& words, const Words& moved, GnuExtensions extensions,
                               std::function<bool(std::string_view)> is_librarys_macro)
    : words_(words),
      moved_(moved),
      extensions_(extensions),
      is_librarys_macro_(std::move(is_librarys_macro)),
      line_macros_(find_line_macros(words)),
      comma_macros_(words.with_macros_that_lead_to(words.macros_with(SourceWords::kCommaAndPaste))),
      pasting_macros_(words.with_macros_that_lead_to(kPastingMacros)) {
  for (const std::string_view macro : comma_macros_) {
    const auto callers = words.macros_with(macro);
    forwarding_macros_.insert(callers.begin(), callers.end());
  }
  std::vector<std::string_view> direct(kLineMacros.begin() + 1, kLineMacros.end());
  std::ranges::copy(words.macros_with(SourceWords::kStringify), std::back_inserter(direct));
  for (const std::string_view macro : direct)
    stringifying_macros_.merge(words.with_macros_that_lead_to(words.macros_with(macro)));
}

bool MacroCallCheck::may_differ(const SourcePtr& file) const {
  const std::string_view text = file->text;
  // No scan takes this for the `##` that it is.
  bool has_odd_directive = contains(text, "%:%:");
  for_each_directive(
      text, [&](const Token& directive) { has_odd_directive = has_odd_directive || may_directive_differ(directive); });
  if (has_odd_directive) return true;
  if (std::ranges::none_of(words_.by_file().at(file), [&](std::string_view word) { return is_of_interest(word); }))
    return false;
  const std::vector<Token> tokens = lex(text);
  if (words_.has_unclosed_macro())
    return std::ranges::any_of(tokens, [&](const Token& token) { return is_of_interest(token.text); });

  int depth = 0;
  for (std::size_t i = 0; i < tokens.size();) {
    const Tokens call = call_at(tokens, i);
    if (call.front().is("(")) ++depth;
    // The branches of an `#if` have ended a call in more than one place.
    if (call.front().is(")") && --depth < 0) return true;
    const bool may_give_line = has_one_of(call, line_macros_) || has_one_of(call, pasting_macros_);
    if (may_give_line && may_line_differ(call, is_on_joined_line(text, tokens, i))) return true;
    if (may_comma_differ(call) || may_stringify_library_macro(call) || may_paste_watched_word_within(call)) return true;
    i += call.size();
  }
  return false;
}

bool MacroCallCheck::is_of_interest(std::string_view word) const {
  return line_macros_.contains(word) || comma_macros_.contains(word) || pasting_macros_.contains(word) ||
         stringifying_macros_.contains(word);
}

// Only these directives expand macros.
bool MacroCallCheck::may_directive_differ(const Token& directive) const {
  const std::vector<Token> words = lex_directive(directive);
  if (words.empty() || !has(std::array{"if", "elif", "line", "include", "pragma"}, words.front().text)) return false;
  return has_defined_in_argument(words) || may_comma_differ(words) ||
         (contains(directive.text, "\n") && may_line_differ(words, true));
}

bool MacroCallCheck::may_line_differ(Tokens call, bool is_on_joined_line) const {
  if (!is_on_joined_line && !contains(text_of(call), "\n")) return false;
  if (may_paste_one_of(call, line_macros_)) return true;
  const bool is_moved = !is_on_joined_line && can_move(call, moved_) && can_move(call, line_macros_);
  return !is_moved && has_one_of(call, line_macros_);
}

bool MacroCallCheck::may_comma_differ(Tokens call) const {
  if (comma_macros_.empty()) return false;
  for (std::size_t i = 0; i < call.size(); ++i) {
    if (!comma_macros_.contains(call[i].text)) continue;
    const bool is_called = i + 2 < call.size() && call[i + 1].is("(");
    if (!is_called || forwarding_macros_.contains(call[i].text)) return true;
    const Token& last = call[after_parentheses(call, i + 1) - 2];
    const bool is_empty = last.is(",") || (last.is("(") && extensions_ == GnuExtensions::off);
    if (is_empty || last.kind == Token::Kind::directive) return true;
  }
  return may_paste_one_of(call, comma_macros_);
}

bool MacroCallCheck::may_stringify_library_macro(Tokens call) const {
  if (!has_one_of(call, stringifying_macros_)) return false;
  return std::ranges::any_of(words_of_expansion(call, words_), [&](std::string_view word) {
    return is_identifier(word) && !line_macros_.contains(word) && is_librarys_macro_(word);
  });
}

// So many words are watched that the names in a function's call would often add up to one, as `exp` and a number do.
bool MacroCallCheck::may_paste_watched_word_within(Tokens code) const {
  if (!has_one_of(code, pasting_macros_)) return false;
  for (std::size_t i = 0; i < code.size();) {
    const bool may_be_macro = words_.defines(code[i].text) || is_spelled_as_librarys_macro(code[i].text);
    const Tokens call = may_be_macro ? call_at(code, i) : code.subspan(i, 1);
    if (may_be_macro && may_paste_watched_word(call)) return true;
    i += call.size();
  }
  return false;
}

bool MacroCallCheck::may_paste_watched_word(Tokens call) const {
  if (!has_one_of(call, pasting_macros_)) return false;
  const Words pieces = words_of_expansion(call, words_);
  const auto is_pasted = [&](std::string_view word) { return can_be_pasted(word, pieces); };
  const auto starts_watched_word = [&](std::string_view piece) {
    return std::ranges::any_of(watched_words_that_start_with(piece), is_pasted) ||
           std::ranges::any_of(starts_of_unlisted_host_functions(),
                               [&](auto start) { return piece.starts_with(start); });
  };
  return std::ranges::any_of(starts_of_unlisted_host_functions(), is_pasted) ||
         std::ranges::any_of(pieces, starts_watched_word);
}

bool MacroCallCheck::may_paste_one_of(Tokens call, const Words& names) const {
  if (!has_one_of(call, pasting_macros_)) return false;
  const Words pieces = words_of_expansion(call, words_);
  return std::ranges::any_of(names, [&](std::string_view name) { return can_be_pasted(name, pieces); });
}

}  // namespace cukiln
