// A `static_assert` in the body of a host function fails a build by nvcc, so it must outlive that body.
#pragma once

#include <vector>

#include "dialect/outline.hpp"

namespace cukiln {

/// The parts of a host function that mean the same without the rest of it: assertions, the constants and aliases that
/// they may use, and the braces of the blocks around them. Empty if none is an assertion, and for a template.
std::vector<TokenRange> checkable_statements(const Outline& outline, const Declaration& function);

}  // namespace cukiln
