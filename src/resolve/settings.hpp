// The settings of the process, from the `CUKILN_*` variables and from `configure`, as typed values.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cache/disk/eviction.hpp"
#include "cache/remote/remote_store.hpp"
#include "toolchain/toolchain.hpp"
#include "worker/pool.hpp"

namespace cukiln {

/// What to do when no store has a kernel: compile it, compile it and log why, or fail.
enum class OnMiss : std::uint8_t { allow, warn, never };

/// The settings, parsed. docs/settings.md describes each.
struct Settings {
  /// Empty for the default, which is a folder of the user's own.
  fs::path cache_dir;
  bool uses_disk = true;
  Usage cap{.bytes = std::uint64_t{4} << 30, .entries = 50000};
  std::vector<fs::path> bundles;
  std::optional<RemoteSettings> remote;
  OnMiss on_miss = OnMiss::allow;
  fs::path record;
  ToolchainSearch toolchain;
  CompileLimits limits{std::chrono::minutes(10), std::uint64_t{16} << 30};
  bool reuse = true;
  bool debug = false;
  bool log = false;
};

/// The settings as `configure` and the environment have them now: the same object for as long as neither changes. A bad
/// value is an `ArgumentError` that names the variable.
std::shared_ptr<const Settings> current_settings();

/// "500M" or "2G", in powers of 1024. Any other text is an `ArgumentError`.
std::uint64_t parse_size(std::string_view text);

}  // namespace cukiln
