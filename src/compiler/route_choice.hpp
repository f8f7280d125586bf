// Decides whether a source may be compiled as it is written, which is the quicker route.
#pragma once

#include <string_view>

#include "compiler/environment.hpp"

namespace cukiln {

/// Whether the source, as far as it has been read, can be compiled only by way of its device view.
bool needs_device_view(const Environment& environment);

/// Whether a file that includes this header all but surely has host code. A run of it as it is written stops there.
bool is_header_of_host_code(std::string_view name);

}  // namespace cukiln
