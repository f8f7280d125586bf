// Telling the kernels of this release's operators from those of another.
#pragma once

#include "model/request.hpp"

namespace cukiln {

/// Whether `stored` is a program of cukiln's operators, whose text this release has changed or dropped.
bool is_operator_of_other_release(const ProgramKey& stored);

}  // namespace cukiln
