// Refuses code that could test a host type of `std` for a member or a conversion. The stand-in of such a type has only
// its layout and its special members, so the test would silently fail.
#pragma once

#include "dialect/outline.hpp"

namespace cukiln {

/// Makes each such test in the view an error.
void refuse_tests_of_host_types(const Outline& outline, TokenEdits& edits);

}  // namespace cukiln
