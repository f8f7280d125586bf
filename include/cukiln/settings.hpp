// The settings, counters and version of the whole process.
#pragma once

#include <cstdint>
#include <cukiln/export.hpp>
#include <map>
#include <optional>
#include <string>

namespace cukiln {

/// Changes settings for this process, each by the lower-case name of its variable (`cache_dir` for
/// `CUKILN_CACHE_DIR`). No value returns a setting to the environment's. If one value is bad, none is changed.
CUKILN_API void configure(const std::map<std::string, std::optional<std::string>>& settings);

/// What this process has done so far.
struct Stats {
  std::uint64_t compiles = 0;
  std::uint64_t memory_hits = 0;
  std::uint64_t disk_hits = 0;
  std::uint64_t bundle_hits = 0;
  std::uint64_t remote_hits = 0;
  /// Summed over all threads, failures included. A load's time includes that of any compile which it waited for.
  double compile_seconds = 0;
  double load_seconds = 0;
  /// Kernels that were asked for, and could not be compiled, found or loaded.
  std::uint64_t failures = 0;
  /// Times that a cache, a bundle or a remote store failed or was refused, and cukiln went on without it.
  std::uint64_t store_errors = 0;
  /// CUDA modules that have been loaded.
  std::uint64_t modules = 0;
};

/// A launch of a loaded kernel counts in none of them.
CUKILN_API Stats stats();

/// This release of cukiln: "0.1.0".
CUKILN_API const char* version();

}  // namespace cukiln
