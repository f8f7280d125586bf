// A string is a message only if it is a whole argument of `printf` or its like, or counts only as true, as it does in
// `assert(ok && "why")`. Neither holds if the source has a `printf` or an `operator&&` of its own.
#include "dialect/message_strings.hpp"

#include <vector>

#include "dialect/imitated_macros.hpp"

namespace cukiln {
namespace {

bool is_and(const Syntax& syntax, std::size_t i) {
  return syntax.is(i, "and") || (syntax.is(i, "&") && syntax.is(i + 1, "&") && syntax.touches_next(i));
}

class MessageFinder {
 public:
  explicit MessageFinder(const Syntax& syntax) : syntax_(syntax) {}

  std::set<std::size_t> find() {
    for (std::size_t i = 0; i < syntax_.size(); ++i) {
      if (syntax_.is(i, "operator") && is_and(syntax_, i + 1)) has_own_and_ = true;
      if (syntax_.is(i, "printf") && !calls_or_declares_librarys_printf(i)) has_own_printf_ = true;
    }
    std::set<std::size_t> marks;
    std::vector<std::size_t> brackets;
    for (std::size_t i = 0; i < syntax_.size(); ++i) {
      if (syntax_.is_any(i, {"(", "[", "{"})) brackets.push_back(i);
      if (syntax_.is_any(i, {")", "]", "}"}) && !brackets.empty()) brackets.pop_back();
      if (!syntax_.is(i, kImitatedStringMark) || brackets.empty()) continue;
      const TokenRange string = string_around(syntax_, i);
      if (counts_as_true(string) || is_message_argument(string, brackets.back())) {
        for (; i < string.end; ++i) {
          if (syntax_.is(i, kImitatedStringMark)) marks.insert(i);
        }
      }
      i = string.end - 1;
    }
    return marks;
  }

 private:
  // A member does not hide the library's function from other code, but this cannot tell which code is its class's.
  [[nodiscard]] bool calls_or_declares_librarys_printf(std::size_t name) const {
    if (!syntax_.is(name + 1, "(")) return syntax_.is(name - 1, "::") && syntax_.is(name + 1, ";");
    const bool is_declared = syntax_.is_type_keyword(name - 1) || syntax_.is_name(name - 1);
    const std::size_t end = syntax_.after(name + 1);
    const bool is_defined =
        syntax_.is_any(end, {"{", "const", "noexcept"}) || (syntax_.is(end, "-") && syntax_.is(end + 1, ">"));
    return !is_defined && (!is_declared || syntax_.is(end - 2, "."));
  }

  [[nodiscard]] bool counts_as_true(TokenRange string) const {
    const std::size_t before = string.begin - 1;
    const bool follows_and = syntax_.is(before, "and") || is_and(syntax_, before - 1);
    return (syntax_.is(before, "!") || (follows_and && !has_own_and_)) && syntax_.is_any(string.end, {")", ","});
  }

  [[nodiscard]] bool takes_message(std::size_t open) const {
    if (!syntax_.is(open, "(")) return false;
    std::size_t name = open - 1;
    while (syntax_.is_any(name, {"volatile", "__volatile__"})) --name;
    if (syntax_.is(name, "printf")) return !has_own_printf_ && !syntax_.is_member(name);
    return syntax_.is_any(name, {"__assertfail", "__assert_fail", "static_assert", "asm", "__asm", "__asm__"});
  }

  [[nodiscard]] bool is_message_argument(TokenRange string, std::size_t open) const {
    const bool is_whole = syntax_.is_any(string.begin - 1, {"(", ","}) &&
                          (syntax_.is_any(string.end, {",", ")"}) || syntax_.text(string.end).starts_with(':'));
    if (!is_whole || !takes_message(open)) return false;
    // In `f<1, "text", 2>()`, the commas are not those of the call.
    const std::size_t close = syntax_.after(open) - 1;
    return syntax_.find(open + 1, string.begin, {"<", "?"}) == string.begin ||
           syntax_.find(string.end, close, {">", ":"}) == close;
  }

  const Syntax& syntax_;
  bool has_own_and_ = false;
  bool has_own_printf_ = false;
};

}  // namespace

TokenRange string_around(const Syntax& syntax, std::size_t mark) {
  const auto is_part = [&](std::size_t i) { return syntax.is_literal(i) || syntax.is(i, kImitatedStringMark); };
  TokenRange string{mark, mark + 1};
  while (is_part(string.begin - 1)) --string.begin;
  while (is_part(string.end)) ++string.end;
  return string;
}

std::set<std::size_t> find_marks_of_messages(const Syntax& syntax) { return MessageFinder(syntax).find(); }

}  // namespace cukiln
