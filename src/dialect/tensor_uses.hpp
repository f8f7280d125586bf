// NVRTC gets torch's `Tensor` and `ArrayRef` only as incomplete classes, so that code can name them and point to them.
// A template that tested one would find no members, and would silently choose other code than under nvcc. So code that
// may use one gets a trial, in which headers/cukiln/complete_tensors.h defines the classes.
#pragma once

#include <string>

#include "dialect/outline.hpp"

namespace cukiln {

/// Whether `tokens`, which are a part of the outline's code, may meet one of those classes. A false alarm costs only
/// time.
bool may_use_torchs_tensors(const Outline& outline, Tokens tokens);

/// The text that defines them, with every member and function that `tokens` could look for.
std::string complete_tensor_classes(const Outline& outline, Tokens tokens);

}  // namespace cukiln
