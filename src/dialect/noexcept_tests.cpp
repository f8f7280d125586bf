// `noexcept(sinf(x))` asks directly. A function that is declared `noexcept(noexcept(sinf(x)))`, and the type
// `decltype(&sinf)`, only carry the answer. They are refused only if some other code could ask for it.
#include "dialect/noexcept_tests.hpp"

#include <algorithm>
#include <unordered_set>
#include <vector>

#include "dialect/nvrtc_edits.hpp"
#include "model/virtual_path.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// Each is there with an `f` after it too, and with `__` before it.
constexpr std::string_view kFunctions =
    "abs acos acosh asin asinh atan atan2 atanh cbrt ceil clock copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs "
    "fdim finite floor fma fmax fmin fmod free frexp hypot ilogb isinf isnan j0 j1 jn labs ldexp lgamma llabs llrint "
    "llround log log10 log1p log2 logb lrint lround malloc memcpy memset modf nan nearbyint nextafter pow remainder "
    "remquo rint round scalbln scalbn signbit sin sincos sinh sqrt tan tanh tgamma trunc y0 y1 yn";

bool is_c_function(std::string_view word) {
  // It is never destroyed, since other threads may still compile during exit.
  static const auto& names = *[] {
    const std::vector<std::string_view> listed = split(kFunctions, " ");
    return new std::unordered_set<std::string_view>(listed.begin(), listed.end());
  }();
  if (word.starts_with("__")) word.remove_prefix(2);
  return names.contains(word) || (word.ends_with('f') && names.contains(word.substr(0, word.size() - 1)));
}

// `sinf` or `std::sin`, but not `x.abs` or `Math::sqrt`.
bool names_c_function(const Syntax& syntax, std::size_t i) {
  if (!is_c_function(syntax.text(i)) || syntax.is(i - 1, ".")) return false;
  if (syntax.is(i - 1, ">") && syntax.is(i - 2, "-")) return false;
  return !syntax.is(i - 1, "::") || syntax.is(i - 2, "std") || !(syntax.is_name(i - 2) || syntax.is(i - 2, ">"));
}

bool has_c_call(const Syntax& syntax, std::size_t open) {
  for (std::size_t i = open; i < syntax.after(open); ++i) {
    if (syntax.is(i + 1, "(") && names_c_function(syntax, i)) return true;
  }
  return false;
}

// `decltype(&sinf)` or `decltype(::sinf)`.
bool is_type_of_c_function(const Syntax& syntax, std::size_t i) {
  if (!syntax.is(i, "decltype") || !syntax.is(i + 1, "(")) return false;
  std::size_t name = i + 2;
  while (syntax.is_any(name, {"&", "::", "std"})) ++name;
  // A word such as `exp` is more often a variable, and the type of an overloaded function cannot be taken.
  const bool is_single =
      syntax.text(name).ends_with('f') || syntax.is_any(name, {"malloc", "free", "memcpy", "memset"});
  return syntax.is(name + 1, ")") && is_c_function(syntax.text(name)) && is_single;
}

// Whether the `noexcept` at `i` follows a function's parameters, and so is no operator. `(int)noexcept(x)` has a cast.
bool is_specifier(const Syntax& syntax, std::size_t i) {
  std::size_t before = i - 1;
  while (syntax.is_any(before, {"const", "volatile", "mutable"})) --before;
  const bool may_be_cast = before == i - 1 && syntax.is_type_keyword(before - 1) && !syntax.is_name(before - 3);
  return syntax.is(before, ")") && !may_be_cast;
}

// Calls `test` with the tokens from each `word` in `text` on, as far as an operand is likely to reach.
template <class Test>
bool has_operand(std::string_view text, std::string_view word, std::size_t reach, const Test& test) {
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const std::size_t next = text.find_first_not_of(" \t\n\\", at + word.size());
    if (next == std::string_view::npos || text[next] != '(') continue;
    const std::vector<Token> tokens = lex(text.substr(at, reach));
    if (test(Syntax(tokens))) return true;
  }
  return false;
}

}  // namespace

bool may_test_noexcept_of_c_library(std::string_view text, const SourceWords& words) {
  constexpr std::size_t kLongestCall = 1000;
  constexpr std::size_t kLongestName = 32;
  // A macro may stand for the call, and so may a parameter of the macro that has the `noexcept`.
  const auto may_hide_call = [&](std::string_view word) {
    const auto has_call = [](const MacroDefinition& macro) {
      return std::ranges::any_of(macro.replacement, is_c_function, &Token::text);
    };
    const auto takes_it = [&](std::string_view macro) {
      const auto has_parameter = [&](const MacroDefinition& found) { return has(found.parameters, word); };
      return std::ranges::any_of(words.definitions_of(macro), has_parameter);
    };
    return std::ranges::any_of(words.definitions_of(word), has_call) ||
           std::ranges::any_of(words.macros_with("noexcept"), takes_it);
  };
  const auto may_have_call = [&](const Syntax& syntax) {
    for (std::size_t i = 2; i < syntax.after(1); ++i) {
      if (syntax.is_name(i) && may_hide_call(syntax.text(i))) return true;
    }
    return has_c_call(syntax, 1);
  };
  const auto is_type = [](const Syntax& syntax) { return is_type_of_c_function(syntax, 0); };
  return has_operand(text, "noexcept", kLongestCall, may_have_call) ||
         has_operand(text, "decltype", kLongestName, is_type);
}

void refuse_noexcept_tests(const Outline& outline, TokenEdits& edits) {
  const Syntax& syntax = outline.syntax();
  // The brackets of the operands that carry an answer.
  std::vector<std::size_t> carriers;
  bool may_ask = false;
  for (std::size_t i = 0; i < syntax.size(); ++i) {
    if (edits.is_dropped[i] || !syntax.is_word(i) || !is_user_path(outline.unit().position(i).path)) continue;
    may_ask = may_ask || syntax.text(i).starts_with("is_nothrow_");
    if (is_type_of_c_function(syntax, i)) {
      carriers.push_back(i + 1);
      // `noexcept` is a part of the type.
      may_ask = may_ask || syntax.text(i - 2).starts_with("is_same");
    }
    if (!syntax.is(i, "noexcept") || !syntax.is(i + 1, "(")) continue;
    may_ask = may_ask || !is_specifier(syntax, i);
    if (has_c_call(syntax, i + 1)) carriers.push_back(i + 1);
    i = syntax.after(i + 1) - 1;
  }
  if (!may_ask) return;
  for (const std::size_t open : carriers) edits.replace(open + 1, syntax.after(open) - 1, unsupported("noexcept"));
}

}  // namespace cukiln
