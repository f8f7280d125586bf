// In a macro's replacement, `__LINE__` is the line of the macro's name to g++, and that of the call's last bracket to
// NVRTC. They agree once the line breaks in the call are moved after it.
#include "dialect/line_edits.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

#include "dialect/splicer.hpp"
#include "source/lexer.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// `__LINE__`, and the stand-ins' macros that lead to it.
constexpr auto kLineMacros = std::to_array<std::string_view>(
    {"__LINE__", "assert", "CUDA_KERNEL_ASSERT", "CUDA_KERNEL_ASSERT_MSG", "CUDA_KERNEL_ASSERT_PRINTF"});

// Whether `rest`, which follows a macro's name, may be arguments that end on a later line.
bool may_start_long_arguments(std::string_view rest) {
  const std::size_t next = rest.find_first_not_of(kSpaces);
  if (next == std::string_view::npos || (rest[next] != '(' && rest[next] != '/')) return false;
  const std::vector<Token> line = lex(rest.substr(0, rest.find('\n')));
  return line.empty() || (line.front().is("(") && closing_bracket(line, 0) == line.size());
}

// This is far quicker than lexing the whole text.
bool may_have_long_call(std::string_view text, std::string_view macro) {
  for (std::size_t at = text.find(macro); at != std::string_view::npos; at = text.find(macro, at + 1)) {
    const bool is_inside_word =
        at > 0 && (text[at - 1] == '_' || std::isalnum(static_cast<unsigned char>(text[at - 1])) != 0);
    if (!is_inside_word && may_start_long_arguments(text.substr(at + macro.size()))) return true;
  }
  return false;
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

}  // namespace

std::optional<std::string> with_calls_on_one_line(std::string_view text, const SourceWords& words) {
  const SourceWords::Words macros = words.with_macros_that_lead_to(kLineMacros);
  if (std::ranges::none_of(macros, [&](std::string_view macro) { return may_have_long_call(text, macro); }))
    return std::nullopt;

  const auto must_stay = [](const Token& token) {
    return token.kind == Token::Kind::directive || token.is("\\") || contains(token.text, "\n");
  };
  const std::vector<Token> tokens = lex(text);
  Splicer splicer(text);
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (!tokens[i + 1].is("(") || !macros.contains(tokens[i].text)) continue;
    const std::size_t close = closing_bracket(tokens, i + 1);
    if (close == tokens.size()) break;
    const Tokens call = Tokens(tokens).subspan(i, close + 1 - i);
    const std::string_view written(call.front().text.begin(), call.back().text.end());
    const auto breaks = static_cast<std::size_t>(std::ranges::count(written, '\n'));
    if (breaks > 0 && !contains(written, "\\\n") && std::ranges::none_of(call, must_stay))
      splicer.replace(written, on_one_line(call) + std::string(breaks, '\n'));
    i = close;
  }
  return splicer.finish();
}

}  // namespace cukiln
