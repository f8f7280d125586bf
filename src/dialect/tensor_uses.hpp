// NVRTC gets torch's `Tensor` and `ArrayRef` only as incomplete classes, so that code can name them and point to them.
// A template that tested one would find no members, and would silently choose other code than under nvcc.
#pragma once

#include <vector>

#include "dialect/outline.hpp"
#include "dialect/treatment.hpp"

namespace cukiln {

/// The names of such a class from which a kernel's code could hand it to a test. `used` says what a kernel may use.
std::vector<TokenRange> find_testable_tensor_types(const Outline& outline, Treatments used, const TokenEdits& edits);

}  // namespace cukiln
