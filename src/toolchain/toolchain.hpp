// Finds the installs of NVRTC and chooses one, without loading any.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/request.hpp"
#include "util/file.hpp"

namespace cukiln {

/// One install of NVRTC with the headers that belong to it. Finding one loads nothing.
struct Toolchain {
  /// "pip", "conda", "toolkit", "system", "CUKILN_NVRTC" or "nvcc".
  std::string kind;
  /// libnvrtc.so, or the program for nvcc.
  fs::path library;
  /// libnvrtc-builtins.so; empty for nvcc.
  fs::path builtins;
  /// As CUDA numbers it: 13000.
  std::uint32_t version = 0;
  std::string build_id;
  fs::file_time_type modified;
  std::vector<fs::path> include_dirs;
  /// The pip packages that hold the headers which it lacks.
  std::vector<std::string> missing;

  /// Whether it can build for `destination` and has all its headers, so that no later install would be preferred.
  [[nodiscard]] bool is_ideal_for(const Destination& destination) const;

  /// Whether the library is still the file that was identified.
  [[nodiscard]] bool is_current() const;

  /// What to install so that `header` is found; empty unless it is one of CUDA's and its package is missing.
  [[nodiscard]] std::string advice_for(std::string_view header) const;

  /// A line on what to install for each package that is missing.
  [[nodiscard]] std::vector<std::string> advice() const;
};

/// Where to look.
struct ToolchainSearch {
  /// `CUKILN_NVRTC`: a library or its folder, "none", or empty to search.
  std::string nvrtc;
  /// Folders that may hold NVIDIA's wheels.
  std::vector<fs::path> package_dirs;
};

/// Every install of NVRTC 12 or 13, in the order of preference. A `CUKILN_NVRTC` that does not name one is a
/// `ToolchainError`, and so is a search that could not be carried out. With a `destination`, the search ends at the
/// first install that is ideal for it.
std::vector<Toolchain> find_toolchains(const ToolchainSearch& search,
                                       const std::optional<Destination>& destination = {});

/// The install that serves `destination` best: the first that can build for it, with all its headers if one has them.
const Toolchain* choose_toolchain(const std::vector<Toolchain>& toolchains, const Destination& destination);

/// A version as CUDA numbers it: 12040 for "12" and "4". A part that is not a number counts as 0.
std::uint32_t cuda_version(std::string_view major, std::string_view minor);

/// How to get a compiler of this major version.
std::string install_advice(std::uint32_t major);

/// How to get a compiler that can build for `destination`, and whose code its driver can load.
std::string install_advice(const Destination& destination);

}  // namespace cukiln
