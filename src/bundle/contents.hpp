// All that a bundle holds, in memory.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "bundle/format.hpp"
#include "model/entry.hpp"
#include "model/extension_library.hpp"

namespace cukiln {

struct BundleContents {
  std::vector<EntryPtr> entries = {};
  /// The choices of autotuning, by key.
  std::map<std::string, std::string> tunings = {};
  std::vector<ExtensionLibraryPtr> libraries = {};
  bundle::Part part = {};
};

}  // namespace cukiln
