// Builds an extension from its sources, or finds all its parts in the cache.
#pragma once

#include "extension/state.hpp"

namespace cukiln {

std::shared_ptr<ExtensionState> build_from_sources(const ExtensionSpec& spec);

}  // namespace cukiln
