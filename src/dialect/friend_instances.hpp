// Refuses device code that can tell whether host code has instantiated a class template.
#pragma once

#include "dialect/outline.hpp"
#include "dialect/treatment.hpp"

namespace cukiln {

/// Puts a failing assertion in place of the host code that may make such an instance.
void refuse_friends_of_dropped_instances(const Outline& outline, Treatments used, TokenEdits& edits);

}  // namespace cukiln
