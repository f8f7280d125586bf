// Which module each kernel of a program runs from.
#pragma once

#include "runtime/state.hpp"
#include "util/sync.hpp"

namespace cukiln {

/// The kernel on `device`, which is loaded first if need be. A kernel that would get its own copy of a variable that it
/// should share with another is an `ArgumentError`.
const KernelState::Loaded& load_kernel(KernelState& kernel, int device);

/// Keeps other threads from loading the program's kernels, or writing its variables, for as long as it lives.
Claim claim_modules(const ProgramState& program);

/// The symbol of a variable in a module; null if none of the module's kernels reaches it.
const std::string* symbol_of_variable(const Entry& entry, std::string_view variable);

}  // namespace cukiln
