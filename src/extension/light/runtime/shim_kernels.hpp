// Kernels that torch's dispatcher calls through the shim, with no Python on the way.
#pragma once

#include "python_api.hpp"

namespace cukiln::light {

/// Registers a kernel whose types are exactly those of its operator's schema. Returns false if this torch cannot call
/// it through the shim.
bool register_with_shim(const char* space, const char* name, const char* key, const Kernel& kernel);

/// Takes back all those registrations.
void withdraw_from_shim();

}  // namespace cukiln::light
