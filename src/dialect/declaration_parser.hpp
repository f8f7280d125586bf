// Cuts preprocessed C++ into its declarations. It knows no types, so it also takes code whose types are missing.
#pragma once

#include <vector>

#include "dialect/declaration.hpp"
#include "dialect/syntax.hpp"

namespace cukiln {

/// The declarations in the order of the text, so each class comes before its members. Each token is in one, unless it
/// opens or closes a namespace or a linkage block, or is an access label or a stray `;`.
std::vector<Declaration> parse_declarations(const Syntax& syntax);

}  // namespace cukiln
