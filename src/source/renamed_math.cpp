// The scan looks at single tokens in every `#if` branch, so it may find a disturbance that is none, which only costs
// time.
#include "source/renamed_math.hpp"

#include <fmt/format.h>

#include "source/lexer.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

std::string renamed(std::string_view name) { return fmt::format("__cukiln_{}", name); }

// `pow(x, 2)` and `std::pow` are safe. In `#ifdef pow`, `#define pow(x, y)` or `KERNEL(pow)`, the name is neither
// called nor qualified, and the preprocessor may look at it.
bool has_bare_use(Tokens tokens, std::string_view name) {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].kind == Token::Kind::directive && contains(tokens[i].text, name)) {
      if (has_bare_use(lex_directive(tokens[i]), name)) return true;
    }
    if (!tokens[i].is(name) || (i > 0 && tokens[i - 1].is("::"))) continue;
    const bool is_called = i + 1 < tokens.size() && tokens[i + 1].is("(");
    const bool is_defined = i > 0 && tokens[i - 1].is("define");
    if (!is_called || is_defined) return true;
  }
  return false;
}

}  // namespace

std::string math_renaming_lines() {
  std::string lines;
  for (const std::string_view name : kRenamedMath) lines += fmt::format("#define {} {}\n", name, renamed(name));
  return lines;
}

bool is_disturbed_by_renaming(std::string_view text, std::string_view name) {
  return contains(text, name) && has_bare_use(lex(text), name);
}

std::string without_renaming(std::string text) {
  if (!contains(text, renamed(""))) return text;
  const auto mangled = [](std::string_view name) { return fmt::format("{}{}", name.size(), name); };
  for (const std::string_view name : kRenamedMath)
    text = replace_all(replace_all(text, mangled(renamed(name)), mangled(name)), renamed(name), name);
  return text;
}

}  // namespace cukiln
