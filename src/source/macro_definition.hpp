// The parts of a macro's definition, and of its call.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "source/lexer.hpp"

namespace cukiln {

struct MacroDefinition {
  /// `directive` must be a `#define` with a name.
  explicit MacroDefinition(const Token& directive);

  /// Whether the token at `i` of the replacement is an operand of `##`.
  [[nodiscard]] bool is_pasted(std::size_t i) const;

  /// Whether it is the operand of `#`.
  [[nodiscard]] bool is_stringified(std::size_t i) const;

  /// Whether it is the `__VA_ARGS__` of `, ##__VA_ARGS__`.
  [[nodiscard]] bool may_swallow_comma(std::size_t i) const;

  bool is_function_like = false;
  bool is_variadic = false;
  /// A `...` that has no name of its own is `__VA_ARGS__`.
  std::vector<std::string_view> parameters;
  std::vector<Token> replacement;
};

/// The index of the `,` or the `)` after each argument of the macro's call whose `(` is at `open`. Only parentheses
/// protect a comma there. The result is empty if no such call opens there, or if it never closes.
std::vector<std::size_t> ends_of_macro_arguments(Tokens tokens, std::size_t open);

}  // namespace cukiln
