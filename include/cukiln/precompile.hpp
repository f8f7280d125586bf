// Compiles many kernels in parallel, so that their first launches do not wait for the compiler.
#pragma once

#include <cstddef>
#include <cukiln/kernel.hpp>
#include <cukiln/manifest.hpp>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace cukiln {

/// What to build ahead of time, and how.
struct PrecompileOptions {
  /// The default is the current GPU; with none, what the manifest or recording names.
  std::vector<std::string> archs = {};
  /// How many compiles run at once. The default, 0, is what the cores and memory of the machine or container allow.
  unsigned jobs = 0;
  /// Whether to load the kernels on the current GPU too. The default is to, if this process has initialised CUDA: a
  /// process that has not is left able to `fork`.
  std::optional<bool> load = {};
};

/// Counts of kernels, once for each architecture.
struct PrecompileReport {
  std::size_t compiled = 0;
  std::size_t cached = 0;
  std::size_t loaded = 0;
};

/// Compiles, side by side and in batches, those of `kernels` that no store has. It goes on past a failure, and then
/// throws for all that failed.
CUKILN_API PrecompileReport precompile(const std::vector<Kernel>& kernels, const PrecompileOptions& options = {});

/// Builds the host code of an [[extension]] for these architectures, and returns its kernels.
using ExtensionBuilder =
    std::function<std::vector<Kernel>(const DeclaredExtension&, const std::vector<std::string>& archs)>;

/// `precompile`, for the kernels of a manifest or a recording. A recording's host libraries are put in the cache. An
/// [[extension]] is built against Python's torch, and so is an `ArgumentError` without `build_extension`.
CUKILN_API PrecompileReport precompile(const std::filesystem::path& plan, const PrecompileOptions& options = {},
                                       const ExtensionBuilder& build_extension = {});

}  // namespace cukiln
