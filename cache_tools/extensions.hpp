// Building a manifest's extensions for `warm` and `bundle create`.
#pragma once

#include <string>
#include <vector>

#include "manifest/plan.hpp"

namespace cukiln::tool {

/// Builds the host library of an extension of the manifest `file`. The result has that library, and every kernel that
/// it can launch.
Plan build_with_python(const std::string& file, const DeclaredExtension& extension, const std::vector<Target>& targets,
                       unsigned jobs);

}  // namespace cukiln::tool
