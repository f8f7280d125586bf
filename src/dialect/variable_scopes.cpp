// Only a declaration that starts a statement or a parameter is read. Any other may have a scope that no bracket shows,
// as in `template <int n>` and `if (c) int n;`.
#include "dialect/variable_scopes.hpp"

#include <optional>
#include <vector>

namespace cukiln {
namespace {

bool is_qualifier(const Syntax& syntax, std::size_t i) {
  return syntax.is_any(i, {"const", "volatile", "__restrict__", "__restrict", "static", "constexpr", "register"});
}

// g++ has operators that are spelled as names, and need no parentheses.
bool may_name_type(const Syntax& syntax, std::size_t i) {
  return syntax.is_name(i) && !syntax.is_any(i, {"__extension__", "typeof", "__typeof", "__typeof__", "__alignof",
                                                 "__alignof__", "__real__", "__imag__"});
}

bool may_follow_variable(const Syntax& syntax, std::size_t name) {
  // The bounds of an array are read before its name is known.
  if (syntax.is(name + 1, "["))
    return !syntax.has({name + 1, syntax.find(name, syntax.size(), {"=", ";", ",", ")"})}, syntax.text(name));
  return syntax.is_any(name + 1, {"=", ";", ",", ")", "{", ":"});
}

// The name in `const T* x` or `float x`, which starts at `i`.
std::optional<std::size_t> first_variable(const Syntax& syntax, std::size_t i) {
  bool has_type = false;
  bool is_surely_declaration = false;
  for (;; ++i) {
    i = syntax.after_attributes(i);
    const bool is_type_name = !has_type && may_name_type(syntax, i);
    if (is_type_name && syntax.is(i + 1, "::")) {
      ++i;
    } else if (is_type_name || syntax.is_type_keyword(i)) {
      has_type = true;
      is_surely_declaration = is_surely_declaration || !is_type_name;
    } else if (is_qualifier(syntax, i)) {
      is_surely_declaration = true;
    } else if (!has_type || !syntax.is_any(i, {"*", "&"})) {
      break;
    }
  }
  const bool is_declared = has_type && (is_surely_declaration || syntax.is_word(i - 1));
  return is_declared && syntax.is_name(i) && may_follow_variable(syntax, i) ? std::optional(i) : std::nullopt;
}

class ScopeFinder {
 public:
  explicit ScopeFinder(const Syntax& syntax) : syntax_(syntax), brackets_{{.end_of_scope = syntax.size()}} {}

  std::map<std::size_t, std::size_t> find() {
    for (std::size_t i = 0; i < syntax_.size(); ++i) {
      if (starts_statement_or_parameter(i)) read_declaration(i);
      if (syntax_.is(i, "[")) brackets_.back().is_plain_list = false;
      if (syntax_.is_any(i, {"(", "[", "{"}))
        brackets_.push_back({.end_of_scope = end_of_scope(i), .is_plain_list = syntax_.is(i, "(")});
      if (syntax_.is_any(i, {")", "]", "}"}) && brackets_.size() > 1) brackets_.pop_back();
    }
    return std::move(scopes_);
  }

 private:
  struct Bracket {
    std::size_t end_of_scope = 0;
    // Whether it is a parenthesis that has had no lambda, whose template parameters have commas too.
    bool is_plain_list = false;
  };

  [[nodiscard]] bool starts_statement_or_parameter(std::size_t i) const {
    if (syntax_.is(i - 1, ",")) return brackets_.back().is_plain_list;
    if (syntax_.is(i - 1, ":")) return syntax_.is_any(i - 2, {"public", "protected", "private"});
    return i == 0 || syntax_.is_any(i - 1, {";", "{", "}", "("});
  }

  // After a `<` or a `?`, a comma need not start the next variable.
  void read_declaration(std::size_t start) {
    const std::optional<std::size_t> first = first_variable(syntax_, start);
    if (!first) return;
    for (std::size_t i = *first; syntax_.is_name(i) && may_follow_variable(syntax_, i);) {
      scopes_[i] = brackets_.back().end_of_scope;
      i = syntax_.find(i, syntax_.size(), {",", ";", "<", "?", ")", "}"});
      if (!syntax_.is(i, ",")) return;
      for (++i; syntax_.is_any(i, {"*", "&"});) ++i;
    }
  }

  // What a parenthesis declares lives on in the body that follows it.
  [[nodiscard]] std::size_t end_of_scope(std::size_t open) const {
    const std::size_t end = syntax_.after(open);
    const bool is_of_function_pointer = syntax_.is(open - 1, ")") && !syntax_.is(open - 3, "operator");
    if (!syntax_.is(open, "(") || is_of_function_pointer) return end;
    const bool has_initialisers = syntax_.is(end, ":") && syntax_.is_name(open - 1);
    if (syntax_.is(open - 1, "for") || has_initialisers)
      return syntax_.after(syntax_.find(end, syntax_.size(), {"{", ";", ")", "}", "?"}));
    std::size_t body = end;
    while (syntax_.is_any(body, {"const", "noexcept", "mutable"})) ++body;
    return syntax_.is(body, "{") ? syntax_.after(body) : end;
  }

  const Syntax& syntax_;
  std::vector<Bracket> brackets_;
  std::map<std::size_t, std::size_t> scopes_;
};

}  // namespace

std::map<std::size_t, std::size_t> find_variable_scopes(const Syntax& syntax) { return ScopeFinder(syntax).find(); }

}  // namespace cukiln
