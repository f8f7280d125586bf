// A `<` is judged by what the name before it is known to be, and failing that by the spaces around it. If the angles
// then do not balance, the two simplest readings are tried.
#include "dialect/template_arguments.hpp"

#include <cstdint>

namespace cukiln {
namespace {

enum class Reading : std::uint8_t {
  likeliest,
  // For `Outer < Inner < int > >`.
  no_comparisons,
  // For `enable_if_t<T::size<4>`.
  numbers_are_compared,
};

bool may_open(const Syntax& syntax, std::size_t i) {
  if (!syntax.is(i, "<") || !syntax.is_word(i - 1) || syntax.is(i - 1, "operator")) return false;
  return !syntax.touches_next(i) || !syntax.is_any(i + 1, {"<", "="});
}

// Whether this is a `>` that is no part of `->`, `>=` or `<=>`.
bool closes(const Syntax& syntax, std::size_t i) {
  if (!syntax.is(i, ">")) return false;
  const bool ends_operator = syntax.is_any(i - 1, {"-", "="}) && syntax.touches_next(i - 1);
  const bool starts_operator = syntax.is(i + 1, "=") && syntax.touches_next(i);
  return !ends_operator && !starts_operator;
}

bool opens(const Syntax& syntax, std::size_t i, const KnownNames& known, Reading reading) {
  if (reading == Reading::no_comparisons) return may_open(syntax, i);
  const bool may_be_value = syntax.is(i - 2, "::") || known.values.contains(syntax.text(i - 1));
  if (reading == Reading::numbers_are_compared && syntax.is_literal(i + 1) && may_be_value) return false;
  return opens_template_arguments(syntax, i, known);
}

// No list of template arguments or parameters runs over these, so a reading that meets one has gone too far.
bool is_past_the_list(const Syntax& syntax, std::size_t i) {
  if (syntax.is(i, "{")) return syntax.is_any(syntax.after(i) - 2, {";", "}"}) && syntax.is_word(syntax.after(i));
  return syntax.is_any(i, {";", ")", "]", "}"}) || syntax.is_attribute(i, "device") || syntax.is_attribute(i, "global");
}

}  // namespace

bool opens_template_arguments(const Syntax& syntax, std::size_t i, const KnownNames& known) {
  if (!may_open(syntax, i)) return false;
  const std::string_view name = syntax.text(i - 1);
  if (is_keyword(name)) return name == "template" || name.ends_with("_cast");
  if (syntax.is(i - 2, "template")) return true;
  // What follows `::` may be a library's, of which nothing is known.
  const bool is_value = known.values.contains(name) && !syntax.is(i - 2, "::");
  const bool is_template = known.templates.contains(name);
  if (is_value != is_template && !syntax.is(i - 3, ">")) return is_template;
  // Every value with no qualifier has been seen, but for the parameters of functions.
  const bool is_unqualified = !syntax.is_any(i - 2, {"::", ".", ">"});
  if (is_unqualified && !is_value && !syntax.is_literal(i + 1)) return true;
  return syntax.touches_next(i - 1) || syntax.touches_next(i);
}

std::optional<std::size_t> after_template_arguments(const Syntax& syntax, TokenRange range, const KnownNames& known) {
  for (const Reading reading : {Reading::likeliest, Reading::no_comparisons, Reading::numbers_are_compared}) {
    int depth = 1;
    for (std::size_t i = range.begin + 1; i < range.end && !is_past_the_list(syntax, i); i = syntax.after(i)) {
      if (syntax.is(i, "<") && opens(syntax, i, known, reading)) ++depth;
      if (!closes(syntax, i) || --depth > 0) continue;
      // A `>` that is left over belongs to a `<` which this reading took for a comparison.
      if (!syntax.is(i + 1, ">")) return i + 1;
      break;
    }
  }
  return std::nullopt;
}

}  // namespace cukiln
