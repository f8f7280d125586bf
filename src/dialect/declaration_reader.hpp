// Reads one declaration by the grammar of C++.
#pragma once

#include <optional>

#include "dialect/declaration.hpp"
#include "dialect/template_arguments.hpp"

namespace cukiln {

/// The declaration at the start of `range`; nothing unless the grammar accounts for each of its tokens. `blank` has
/// what follows from the enclosing scope. The names that it declares are added to `known`.
std::optional<Declaration> read_declaration(const Syntax& syntax, TokenRange range, const Declaration& blank,
                                            KnownNames& known);

}  // namespace cukiln
