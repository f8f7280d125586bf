// Host libraries that were built ahead of time, perhaps on another machine. Using one needs no compiler.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "extension/state.hpp"
#include "model/extension_library.hpp"

namespace cukiln {

struct DeployedExtension {
  /// Null on a miss.
  std::shared_ptr<ExtensionState> state;
  /// Why the nearest library of that name will not do; empty if there is none.
  std::string reason_for_miss;
};

/// Searches the bundles, and then the libraries that `keep_in_cache` was given. A hit is added to the recording.
DeployedExtension find_deployed(const ExtensionSpec& spec);

/// Nothing if a source has changed since `state` was built.
std::optional<ExtensionLibrary> library_of(const ExtensionSpec& spec, const ExtensionState& state);

/// Adds the library to the recording, if one is being made.
void record_library(const ExtensionSpec& spec, const ExtensionState& state);

/// Puts a library in the disk cache, for `find_deployed`.
void keep_in_cache(const ExtensionLibrary& library);

}  // namespace cukiln
