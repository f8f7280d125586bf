// Tells where a name surely means a variable of the source's, and so hides a function of that name.
#pragma once

#include <cstddef>
#include <map>

#include "dialect/syntax.hpp"

namespace cukiln {

/// For the name in each declaration of a variable, a token before which its scope does not end. The code must be
/// preprocessed. A declaration that could also be an expression, such as `a * b`, is left out.
std::map<std::size_t, std::size_t> find_variable_scopes(const Syntax& syntax);

}  // namespace cukiln
