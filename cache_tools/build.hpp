// Building manifests and recordings, for `warm` and `bundle create`.
#pragma once

#include "bundle/contents.hpp"
#include "commands.hpp"
#include "resolve/search.hpp"

namespace cukiln::tool {

/// What came of building manifests and recordings.
struct BuildResult {
  bool has_failed = false;
  /// It has entries only for a bundle, and each of them once.
  BundleContents contents = {};
};

/// The work that `warm` and `bundle create` share. It shows the progress, and lists the failures at the end.
BuildResult build_plans(const Arguments& arguments, Purpose purpose);

}  // namespace cukiln::tool
