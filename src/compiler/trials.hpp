// Refuses a source whose kernels depend on one of the differences from nvcc that doubt.hpp lists.
#pragma once

#include "compiler/translation.hpp"

namespace cukiln {

/// Throws a `CompileError` if one of the translation's doubts changes its code. A doubt takes up to four compiles.
void settle_doubts(const Translation& translation);

/// Throws a `CompileError` that says so if a translation may have failed for reading two copies of one header.
void check_clash_of_twins(const Translation& failed);

}  // namespace cukiln
