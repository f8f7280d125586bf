// Refuses a source whose kernels depend on one of the differences from nvcc that doubt.hpp lists.
#pragma once

#include "compiler/translation.hpp"

namespace cukiln {

/// Throws a `CompileError` if one of the translation's doubts changes its code. Each doubt takes two more compiles.
void settle_doubts(const Translation& translation);

}  // namespace cukiln
