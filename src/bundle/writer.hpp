// Making a bundle from cache entries.
#pragma once

#include <string>

#include "bundle/contents.hpp"

namespace cukiln {

struct WrittenBundle {
  std::string bytes;
  /// How many distinct ones it has.
  std::size_t modules = 0;
  std::size_t libraries = 0;
};

/// The bytes are the same in whatever order its contents come. Logs, which quote source, are left out.
WrittenBundle write_bundle(const BundleContents& contents);

}  // namespace cukiln
