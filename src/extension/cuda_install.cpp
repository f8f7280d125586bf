// Taking the headers from beside NVRTC gives host code and device code the same release of them.
#include "extension/cuda_install.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cukiln/error.hpp>

#include "model/target.hpp"
#include "resolve/configuration.hpp"
#include "toolchain/nvcc.hpp"
#include "util/environment.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

void add_if_there(std::vector<fs::path>& dirs, const fs::path& dir) {
  std::error_code error;
  // The compiler searches /usr/include by itself, and must not find it ahead of its own headers.
  if (fs::is_directory(dir, error) && !has(dirs, dir) && dir != "/usr/include") dirs.push_back(dir);
}

// Each of NVIDIA's wheels has a folder of its own, beside the one that holds NVRTC.
void add_other_wheels(const fs::path& wheels, CudaInstall& cuda) {
  std::vector<std::string> names = list_dir(wheels);
  std::ranges::sort(names);
  for (const std::string& name : names) {
    const bool is_of_other_release = name == "cu13" && cuda.version / 1000 != 13;
    if (is_of_other_release) continue;
    add_if_there(cuda.include_dirs, wheels / name / "include");
    add_if_there(cuda.library_dirs, wheels / name / "lib");
  }
}

// The variables that torch's builder reads. Their folders come last, so that they hide nothing of the CUDA in use.
void add_folders_from_environment(CudaInstall& cuda) {
  if (const fs::path headers = environment("CUDA_INC_PATH"); !headers.empty())
    add_if_there(cuda.include_dirs, fs::absolute(headers));
  fs::path cudnn = environment("CUDNN_HOME");
  if (cudnn.empty()) cudnn = environment("CUDNN_PATH");
  if (cudnn.empty()) return;
  add_if_there(cuda.include_dirs, fs::absolute(cudnn / "include"));
  for (const char* name : {"lib64", "lib"}) add_if_there(cuda.library_dirs, fs::absolute(cudnn / name));
}

}  // namespace

CudaInstall find_cuda_install(const Settings& settings, std::uint32_t wanted_version) {
  ToolchainSearch search = toolchain_search(settings);
  std::vector<Toolchain> installs = find_toolchains(search);
  if (!search.nvrtc.empty()) {
    search.nvrtc.clear();
    std::ranges::move(find_toolchains(search), std::back_inserter(installs));
  }
  std::erase_if(installs, [&](const Toolchain& install) {
    return wanted_version != 0 && install.version / 1000 != wanted_version / 1000;
  });
  const auto best =
      std::ranges::min_element(installs, {}, [](const Toolchain& install) { return install.missing.size(); });
  if (best == installs.end()) {
    const std::uint32_t major = wanted_version == 0 ? 13 : wanted_version / 1000;
    throw ToolchainError(fmt::format("an extension needs the headers of CUDA {}; {}", major, install_advice(major)));
  }
  for (const char* header : {"cuda_runtime.h", "crt/host_config.h"}) {
    if (const std::string advice = best->advice_for(header); !advice.empty()) throw ToolchainError(advice);
  }

  CudaInstall cuda{.version = best->version, .include_dirs = {}, .library_dirs = {}};
  for (const fs::path& dir : best->include_dirs) add_if_there(cuda.include_dirs, dir);
  const fs::path library_dir = best->library.parent_path();
  add_if_there(cuda.library_dirs, library_dir);
  const fs::path wheels = library_dir.parent_path().parent_path();
  if (wheels.filename() == "nvidia") add_other_wheels(wheels, cuda);
  // A toolkit has headers, such as cuda_profiler_api.h, that torch's wheels lack.
  for (const Toolchain& other : installs) {
    if (other.version != best->version) continue;
    for (const fs::path& dir : other.include_dirs) add_if_there(cuda.include_dirs, dir);
    add_if_there(cuda.library_dirs, other.library.parent_path());
  }
  add_folders_from_environment(cuda);
  return cuda;
}

std::optional<Toolchain> find_nvcc() { return find_nvcc(toolchain_search(*current_settings())); }

void link_unversioned_names(const CudaInstall& cuda, const fs::path& dir) {
  for (const fs::path& library_dir : cuda.library_dirs) {
    std::vector<std::string> names = list_dir(library_dir);
    std::ranges::sort(names);
    for (const std::string& name : names) {
      const std::size_t version = name.find(".so.");
      // The first library of a name gets the link.
      std::error_code ignored;
      if (version != std::string::npos)
        fs::create_symlink(library_dir / name, dir / (name.substr(0, version) + ".so"), ignored);
    }
  }
}

}  // namespace cukiln
