// Evaluates the expression of an `#if`.
#pragma once

#include <functional>

#include "preprocessor/expander.hpp"

namespace cukiln::pp {

/// Reads all of `expression`. `note_undefined` is told of each name in it that is not a macro.
bool evaluate_condition(Expander& expression, const std::function<void(const Token&)>& note_undefined);

}  // namespace cukiln::pp
