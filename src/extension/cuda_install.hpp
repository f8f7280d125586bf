// The headers and libraries of CUDA that host code is built against: a toolkit's, or those of NVIDIA's wheels.
#pragma once

#include <cstdint>
#include <vector>

#include "resolve/settings.hpp"
#include "util/file.hpp"

namespace cukiln {

struct CudaInstall {
  /// As CUDA numbers it: 13000.
  std::uint32_t version = 0;
  std::vector<fs::path> include_dirs;
  std::vector<fs::path> library_dirs;
};

/// The install that lies with NVRTC, and has the major version of `wanted_version` unless that is 0. Having none with
/// the runtime's headers is a `ToolchainError` that says what to install.
CudaInstall find_cuda_install(const Settings& settings, std::uint32_t wanted_version);

/// The nvcc that the current settings lead to.
std::optional<Toolchain> find_nvcc();

/// Wheels have `libcudart.so.13` and no `libcudart.so`. This puts a link under each such missing name in `dir`.
void link_unversioned_names(const CudaInstall& cuda, const fs::path& dir);

}  // namespace cukiln
