// Making a bundle from cache entries.
#pragma once

#include <map>
#include <string>

#include "model/entry.hpp"
#include "model/extension_library.hpp"

namespace cukiln {

struct BundleContents {
  std::vector<EntryPtr> entries;
  /// The choices of autotuning, by key.
  std::map<std::string, std::string> tunings;
  std::vector<ExtensionLibraryPtr> libraries;
};

/// The bytes of a bundle. They are the same in whatever order its contents come. Logs, which quote source, and the
/// toolchain's headers are left out.
std::string write_bundle(const BundleContents& contents);

}  // namespace cukiln
