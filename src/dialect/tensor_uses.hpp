// NVRTC gets torch's `Tensor` and `ArrayRef` only as incomplete classes, so that code can name them and point to them.
// A template that tested one would find no members, and would silently choose other code than under nvcc. So code that
// may use one gets a trial, in which the classes are complete; see complete_tensors.hpp.
#pragma once

#include "dialect/outline.hpp"
#include "dialect/reachability.hpp"

namespace cukiln {

/// Whether a kernel may meet one of those classes. `used` is what it may use, and `compiled` is what the compiler has
/// accepted. A false alarm costs only time.
bool may_use_torchs_tensors(const Outline& outline, const Selection& used, Treatments compiled);

}  // namespace cukiln
