// A class template can define a friend function that is declared somewhere else. The function then has a body only once
// some code has made an instance of that template, and a constant expression or a deduced type can tell whether it has.
// Host code that the device view drops makes no instances, so such a file may mean something else without it.
#pragma once

#include "dialect/outline.hpp"
#include "dialect/treatment.hpp"

namespace cukiln {

/// Adds a failing assertion for each such friend that a kernel may use, if the code that `edits` drop may be what
/// defines it. `used` says what a kernel may use.
void refuse_friends_that_host_code_defines(const Outline& outline, Treatments used, TokenEdits& edits);

}  // namespace cukiln
