// Joining bundles into one.
#pragma once

#include <string>
#include <vector>

#include "bundle/contents.hpp"

namespace cukiln {

struct NamedBundle {
  /// For errors.
  std::string name;
  BundleContents contents;
};

/// All that the bundles hold. It is an `Error` if a part of a build is missing, or if two have different builds of one
/// kernel, library or choice of autotuning.
BundleContents merge_bundles(const std::vector<NamedBundle>& bundles);

}  // namespace cukiln
