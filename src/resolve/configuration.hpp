// What one state of the settings gives: the stores, the recorder and the compilers.
#pragma once

#include <memory>
#include <vector>

#include "bundle/search_path.hpp"
#include "cache/disk/disk_store.hpp"
#include "cache/store_policy.hpp"
#include "manifest/recording.hpp"
#include "model/reuse_store.hpp"
#include "resolve/recipe.hpp"
#include "resolve/settings.hpp"
#include "util/guarded.hpp"

namespace cukiln {

/// Why an entry is wanted.
enum class Purpose : std::uint8_t {
  /// To use it in this process.
  use,
  /// To fill the caches, and not this process's memory.
  warm,
  /// To put it in a bundle. Only the very entry that a compile would give will do, so that the result does not depend
  /// on what is stored.
  bundle,
};

/// Any thread may use it.
class Configuration {
 public:
  /// The one for `current_settings`.
  static std::shared_ptr<Configuration> current();

  explicit Configuration(std::shared_ptr<const Settings> settings);

  [[nodiscard]] const Settings& settings() const { return *settings_; }

  /// The stores of a program, each with its policy, in the order of the search: memory, the site's bundles, the
  /// program's own, the disk cache, and then the remote ones. A program with no source has only its own bundles.
  [[nodiscard]] SearchedStores stores_for(const Recipe& recipe, Purpose purpose) const;

  /// Adds bundles that are searched first, and only for `Purpose::bundle`.
  void offer_older_bundles(std::span<const fs::path> paths);

  /// The writable cache; null if there is none.
  [[nodiscard]] const DiskStore* disk() const { return disk_.get(); }

  /// Where compiles leave work for later ones; null if that is turned off.
  [[nodiscard]] ReuseStore* reuse() const { return reuse_.get(); }

  /// Null unless a recording is being made.
  [[nodiscard]] Recorder* recorder() const { return recorder_.get(); }

  /// Gives a choice of autotuning to every writable store.
  void publish_tuning(const std::string& key, const std::string& choice) const;

  /// Gives each writable store that has no choice for `key` that of another store, or else `choice`.
  void share_tuning(const std::string& key, const std::string& choice) const;

  /// The compiler that would build for `destination`; null if there is none.
  std::shared_ptr<const Toolchain> toolchain(Compiler compiler, const Destination& destination);

 private:
  void open_disk_cache();
  [[nodiscard]] SearchedStores all_stores(const BundleSearchPath& own_bundles, Purpose purpose) const;

  std::shared_ptr<const Settings> settings_;
  BundleSearchPath site_bundles_;
  Guarded<BundleSearchPath> older_bundles_;
  std::shared_ptr<DiskStore> disk_;
  std::shared_ptr<Layer> disk_layer_;
  std::shared_ptr<Layer> remote_layer_;
  std::unique_ptr<ReuseStore> reuse_;
  std::unique_ptr<Recorder> recorder_;
  /// The installs of NVRTC that the last search found; null before the first.
  Guarded<std::shared_ptr<const std::vector<Toolchain>>> toolchains_;
};

/// Opens a bundle. One that `CUKILN_TRUST` forbids is a `FormatError`.
std::shared_ptr<BundleReader> open_trusted_bundle(const fs::path& path);

/// The folder of the writable cache; a `std::runtime_error` says why there is none. The default one is made private.
fs::path cache_dir(const Settings& settings);

/// Where to look for NVRTC: as the settings say, and beside the package that this library is in.
ToolchainSearch toolchain_search(const Settings& settings);

}  // namespace cukiln
