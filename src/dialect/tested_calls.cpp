// C++ forgives an invalid expression in the operand of a `decltype` or its like, and in the head of a template, which
// is all that comes before its body. In a head, any other expression lies in angle brackets, in square brackets or in a
// constraint. The name that the head declares lies in none of those.
#include "dialect/tested_calls.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace cukiln {
namespace {

// The end of the statement or of the bracket that `i` is in, or the start of the body of a function.
std::size_t end_of_statement(const Syntax& syntax, std::size_t i) {
  const auto opens_body = [&] { return syntax.is(i, "{") && syntax.is_any(i - 1, {")", "const"}); };
  while (i < syntax.size() && !syntax.is_any(i, {";", ")", "]", "}"}) && !opens_body()) i = syntax.after(i);
  return i;
}

// `f(auto x)`, but not `for (auto x : xs)`.
bool starts_auto_parameter(const Syntax& syntax, std::size_t i) {
  if (!syntax.is(i, "auto")) return false;
  while (syntax.is_any(i - 1, {"const", "volatile"})) --i;
  if (syntax.is(i - 1, "(")) return !syntax.is_any(i - 2, {"for", "if", "while", "switch", "constexpr"});
  // The name of a concept may come first.
  return syntax.is_any(i - 1, {",", ">"}) || syntax.is_name(i - 1);
}

// `[]<class T>`, but not `items[i] < n`.
bool starts_lambda_template(const Syntax& syntax, std::size_t i) {
  return syntax.is(i, "[") && syntax.is(syntax.after_attributes(syntax.after(i)), "<") && !syntax.is_name(i - 1) &&
         !syntax.is_any(i - 1, {")", "]"});
}

// Takes the tokens in order, and tells whether the last one lies in a test.
class TestFollower {
 public:
  TestFollower(const Syntax& syntax, const TestMacros* macros) : syntax_(syntax), macros_(macros) {}

  void take(std::size_t i) {
    now_ = i;
    if (i >= end_of_operand_) follow_head(i);
    if (!syntax_.is_word(i)) return;
    if (has(kTestWords, syntax_.text(i))) {
      take_test_word(i);
    } else if (macros_ != nullptr) {
      take_macro(i);
    }
  }

  [[nodiscard]] bool is_in_test() const {
    return open_angles_ > 0 || now_ < std::max({end_of_operand_, end_of_statement_, end_of_macro_call_});
  }

  // A macro may do anything with such a name.
  [[nodiscard]] bool is_in_macros_argument() const { return now_ < end_of_macro_call_; }

 private:
  void take_test_word(std::size_t i) {
    if (syntax_.is_any(i + 1, {"(", "{"}) && !(syntax_.is(i, "noexcept") && syntax_.is(i + 1, "{"))) {
      std::size_t end = syntax_.after(i + 1);
      if (syntax_.is(i, "requires") && syntax_.is(end, "{")) end = syntax_.after(end);
      end_of_operand_ = std::max(end_of_operand_, end);
    } else if (syntax_.is_any(i + 1, {",", ")"}) && !syntax_.is(i, "noexcept")) {
      // The word is the argument of a macro, which may put it before anything.
      end_of_statement_ = syntax_.size();
    } else if (!syntax_.is_any(i, {"noexcept", "explicit", "requires"}) && !syntax_.is(i + 1, ".")) {
      test_rest_of_statement(i);
    }
  }

  void take_macro(std::size_t i) {
    const bool is_testing = macros_->testing.contains(syntax_.text(i));
    if (!is_testing && !(is_in_test() && macros_->all.contains(syntax_.text(i)))) return;
    std::size_t end = i + 1;
    while (syntax_.is(end, "(")) end = syntax_.after(end);
    end_of_macro_call_ = std::max(end_of_macro_call_, end);
    if (is_testing) test_rest_of_statement(i);
  }

  void test_rest_of_statement(std::size_t i) {
    if (i >= end_of_statement_) end_of_statement_ = end_of_statement(syntax_, i);
  }

  void follow_head(std::size_t i) {
    is_in_head_ = is_in_head_ || (syntax_.is(i, "template") && syntax_.is(i + 1, "<")) ||
                  starts_auto_parameter(syntax_, i) || starts_lambda_template(syntax_, i);
    if (!is_in_head_) return;
    const bool follows_name = (syntax_.is_word(i - 1) && !syntax_.is(i - 1, "operator")) || syntax_.is(i - 1, "]") ||
                              syntax_.is(i - kAttributeLength, "__attribute__");
    const bool is_other_operator = syntax_.is(i - 1, "-") || (syntax_.is(i + 1, "=") && syntax_.touches_next(i));
    if (syntax_.is(i, "<") && follows_name) ++open_angles_;
    if (syntax_.is(i, ">") && !is_other_operator && open_angles_ > 0) --open_angles_;

    // A `<` that compares leaves an angle open.
    const bool opens_body = syntax_.is(i, "{") && (open_angles_ == 0 || syntax_.is_any(i - 1, {")", "const"}));
    const bool opens_constraint = syntax_.is(i, "(") && syntax_.is_any(i - 1, {"&", "|", "and", "or"});
    if (opens_body || syntax_.is(i, ";")) {
      is_in_head_ = false;
      open_angles_ = 0;
    } else if (syntax_.is(i, "[") || opens_constraint || (open_angles_ > 0 && syntax_.is_any(i, {"(", "{"}))) {
      end_of_operand_ = syntax_.after(i);
    }
  }

  const Syntax& syntax_;
  const TestMacros* macros_;
  std::size_t now_ = 0;
  std::size_t end_of_operand_ = 0;
  std::size_t end_of_statement_ = 0;
  std::size_t end_of_macro_call_ = 0;
  bool is_in_head_ = false;
  int open_angles_ = 0;
};

// `f(x)`, `f<T>(x)` or `(f)(x)`.
bool is_called(const Syntax& syntax, std::size_t name) {
  return syntax.is_any(name + 1, {"(", "<"}) || (syntax.is(name + 1, ")") && syntax.is(name + 2, "("));
}

// A macro or the branch of an `#if` may give the arguments.
bool may_be_called_later(const Syntax& syntax, std::size_t name) {
  return syntax.is_name(name + 1) || syntax.text(name + 1).starts_with('#');
}

}  // namespace

std::vector<std::size_t> find_tested_names(const Syntax& syntax, const TestMacros* macros) {
  std::vector<std::size_t> names;
  TestFollower follower(syntax, macros);
  for (std::size_t i = 0; i < syntax.size(); ++i) {
    follower.take(i);
    if (!follower.is_in_test() || !syntax.is_word(i) || syntax.is_member(i) || syntax.is(i + 1, "::")) continue;
    const bool macro_may_call_it =
        macros != nullptr && (follower.is_in_macros_argument() || may_be_called_later(syntax, i));
    if (is_called(syntax, i) || macro_may_call_it) names.push_back(i);
  }
  return names;
}

}  // namespace cukiln
