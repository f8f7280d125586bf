// The paths in `CUKILN_BUNDLES`, or in a program's `bundles`, as layers.
//
// Each path is looked at anew for each request, since a deployment may copy a bundle there at any time. One that is
// absent, half copied or damaged gives misses and a line in the log, and serves again once it is whole.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cache/layer.hpp"
#include "util/file.hpp"

namespace cukiln {

class BundleReader;

/// The bundles of a search path at one time.
struct OpenBundles {
  std::vector<std::shared_ptr<BundleReader>> readers;
  /// What is wrong with those that could not be opened, or may not be used.
  std::vector<std::string> damage;
};

/// Any thread may use it.
class BundleSearchPath {
 public:
  /// What becomes of a bundle whose path is given to another file.
  enum class Replaced : std::uint8_t {
    dropped,
    /// It is searched before its successor: a program with no source is known only by the bundle that it came from.
    kept,
  };

  BundleSearchPath() = default;

  /// Opens what is there now. A path is a bundle, or a folder with bundles named `*.kiln`, a cache, or both.
  explicit BundleSearchPath(std::span<const fs::path> paths, Replaced replaced = Replaced::dropped);

  /// The layers for one request.
  [[nodiscard]] std::vector<std::shared_ptr<Layer>> layers() const;

  /// The bundles among them, for a caller that wants something other than kernels.
  [[nodiscard]] OpenBundles bundles() const;

 private:
  class Location;

  std::vector<std::shared_ptr<Location>> locations_;
};

/// What a folder on the search path offers.
struct FolderContents {
  /// Sorted.
  std::vector<fs::path> bundles;
  bool has_cache = false;
};

FolderContents look_in_folder(const fs::path& folder);

}  // namespace cukiln
