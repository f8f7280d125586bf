// No `#if` is evaluated: the directives of every branch count, since the architecture is not known yet.
#include "source/includes.hpp"

#include "source/lexer.hpp"

namespace cukiln {
namespace {

// Whether `callee(operand` in a directive tests for a header. In a condition, a header's name can only be the operand
// of `__has_include`, even where a macro stands for that.
bool is_test(std::string_view directive, std::string_view callee, std::string_view operand) {
  if (callee == "__has_include" || callee == "__has_include_next") return true;
  return (directive == "if" || directive == "elif") && spelled_header(operand).has_value();
}

class DirectiveScanner {
 public:
  // `line` is a directive without its `#`. One that defines a table may be megabytes long, so no token is kept.
  void add(std::string_view line) {
    std::string_view name;
    std::string_view before_last;
    std::string_view last;
    std::size_t count = 0;
    for_each_token(line, [&](const Token& token) {
      const std::string_view rest = line.substr(offset_in(line, token.text));
      if (count == 0) name = token.text;
      if (count == 1) add_operand(name, rest);
      if (last == "(" && is_test(name, before_last, rest))
        found_.uses.push_back(
            {.operand = rest, .need = HeaderUse::Need::never, .is_next = before_last == "__has_include_next"});
      before_last = last;
      last = token.text;
      ++count;
    });
    if (name == "if" || name == "ifdef" || name == "ifndef") ++depth_;
    if (name == "endif") --depth_;
  }

  Directives take() { return std::move(found_); }

 private:
  void add_operand(std::string_view name, std::string_view operand) {
    if (name == "include" || name == "include_next") {
      const auto need = depth_ == 0 ? HeaderUse::Need::always : HeaderUse::Need::sometimes;
      found_.uses.push_back({.operand = operand, .need = need, .is_next = name == "include_next"});
    }
    if (name == "define") found_.definitions.push_back(operand);
  }

  Directives found_;
  std::int64_t depth_ = 0;
};

}  // namespace

Directives scan_directives(std::string_view text) {
  DirectiveScanner scanner;
  for_each_directive(text, [&](const Token& token) {
    // The lexer takes the `//` of `<a//b.h>` for a comment, so the directive is taken to the end of its last line.
    const auto start = offset_in(text, token.text) + 1;
    const std::size_t end = start + token.text.size() - 1;
    const std::size_t length = text.substr(end).starts_with("//") ? text.find('\n', end) - start : end - start;
    scanner.add(text.substr(start, length));
  });
  return scanner.take();
}

// A header's name has no escapes or comments, so it is cut from the text and not from tokens.
std::optional<Include> spelled_header(std::string_view operand) {
  const bool quoted = operand.starts_with('"');
  if (!quoted && !operand.starts_with('<')) return std::nullopt;
  const std::size_t end = operand.find_first_of(quoted ? "\"\n" : ">\n", 1);
  if (end == std::string_view::npos || end == 1 || operand[end] == '\n') return std::nullopt;
  return Include{.name = std::string(operand.substr(1, end - 1)), .quoted = quoted};
}

}  // namespace cukiln
