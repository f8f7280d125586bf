// A source that was written for NVRTC alone may declare names that nvcc, and so the prelude, gives unasked: its own
// `int64_t`, a constant called `M_PI`, or a `std::min`. nvcc would refuse it, so there is no meaning of nvcc's to keep,
// and the prelude gives way.
#pragma once

#include <set>
#include <string>

#include "compiler/diagnostics.hpp"
#include "compiler/environment.hpp"

namespace cukiln {

/// The names in which, by the errors in `log`, the source's declarations clash with the prelude's.
std::set<std::string> clashing_names(const Log& log, const Environment& environment);

}  // namespace cukiln
