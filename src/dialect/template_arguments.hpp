// Finds where template arguments end. C++ decides by types whether a `<` opens them, so without types this is a guess.
// A wrong one leaves a declaration that does not follow the grammar.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <unordered_set>

#include "dialect/syntax.hpp"

namespace cukiln {

/// What the declarations so far have shown, in any scope. A name may be in both sets.
struct KnownNames {
  std::unordered_set<std::string_view> templates;
  /// Variables, enumerators and template parameters.
  std::unordered_set<std::string_view> values;
};

/// Whether the token at `i`, in an expression, is a `<` that seems to open template arguments.
bool opens_template_arguments(const Syntax& syntax, std::size_t i, const KnownNames& known);

/// The token after the `>` that closes the `<` at the start of `range`; nothing if there is none.
std::optional<std::size_t> after_template_arguments(const Syntax& syntax, TokenRange range, const KnownNames& known);

}  // namespace cukiln
