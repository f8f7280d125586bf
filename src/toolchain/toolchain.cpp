// Finds the installs of NVRTC, in this order: pip's wheels, conda, CUDA toolkits, and the system's folder. An install
// is identified from its files alone, since a cache hit must not pay for loading a compiler.
//
// A place that this user may never read is skipped. Any other failure ends the search, which would otherwise choose a
// different compiler than it would a moment later.
#include "toolchain/toolchain.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cukiln/error.hpp>
#include <system_error>

#include "toolchain/build_id.hpp"
#include "util/environment.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

#if defined(__aarch64__)
constexpr std::string_view kTargetDir = "targets/sbsa-linux";
constexpr std::string_view kSystemDir = "/usr/lib/aarch64-linux-gnu";
#else
constexpr std::string_view kTargetDir = "targets/x86_64-linux";
constexpr std::string_view kSystemDir = "/usr/lib/x86_64-linux-gnu";
#endif

struct HeaderPackage {
  /// One header that shows that the package is there.
  std::string_view sample;
  /// How the names of its headers start.
  std::string_view prefixes;
  std::string_view name_for_12;
  std::string_view name_for_13;
  /// Its wheels before this release lack headers, so an older NVRTC needs the wheel of this one.
  std::uint32_t first_complete = 0;

  [[nodiscard]] std::string name(std::uint32_t version) const {
    return std::string(version < 13000 ? name_for_12 : name_for_13);
  }
};

constexpr auto kHeaderPackages = std::to_array<HeaderPackage>({
    {.sample = "cuda_fp16.h",
     .prefixes = "cuda_ cuda.h cooperative_groups mma.h vector_ math_constants.h cuComplex.h device_ driver_types.h",
     .name_for_12 = "nvidia-cuda-runtime-cu12",
     .name_for_13 = "nvidia-cuda-runtime"},
    {.sample = "crt/mma.h",
     .prefixes = "crt/",
     .name_for_12 = "nvidia-cuda-nvcc-cu12",
     .name_for_13 = "nvidia-cuda-crt"},
    {.sample = "cuda/std/type_traits",
     .prefixes = "cuda/ cub/ thrust/ nv/",
     .name_for_12 = "nvidia-cuda-cccl-cu12",
     .name_for_13 = "nvidia-cuda-cccl",
     .first_complete = 12030},
});

std::string advice_to_install(const HeaderPackage& package, std::uint32_t version) {
  const std::string advice = fmt::format("install the package {}=={}.*", package.name(version),
                                         version_text(std::max(version, package.first_complete)));
  return version < package.first_complete ? advice + ", since its older releases lack headers"
                                          : advice + ", or " + install_advice(version / 1000);
}

// Whether the path exists. If that cannot be told, it throws a `std::system_error`.
bool is_there(const fs::path& path) {
  if (::access(path.c_str(), F_OK) == 0) return true;
  if (errno != ENOENT && errno != ENOTDIR && errno != ENAMETOOLONG) throw_errno(path);
  return false;
}

// Such a failure recurs at each search, so skipping the place gives the same answer every time.
bool is_lasting(const std::system_error& error) { return has(std::array{EACCES, EPERM, ELOOP}, error.code().value()); }

void add_headers(Toolchain& toolchain) {
  const fs::path dir = toolchain.library.parent_path();
  const fs::path prefix = dir.parent_path();
  std::vector<fs::path> places{prefix / "include" / "cccl", prefix / "include"};
  if (dir == kSystemDir) places = {"/usr/include"};
  if (prefix.filename() == "cuda_nvrtc") {
    places.clear();
    for (const char* wheel :
         {"cuda_cccl", "cuda_runtime", "cuda_nvcc", "curand", "cublas", "cufft", "cusparse", "cusolver"}) {
      places.push_back(prefix.parent_path() / wheel / "include");
    }
  }
  // These two wheels have folders of their own for every release of CUDA.
  if (prefix.parent_path().filename() == "nvidia") {
    for (const char* wheel : {"cudnn", "nccl"}) places.push_back(prefix.parent_path() / wheel / "include");
  }
  std::ranges::copy_if(places, std::back_inserter(toolchain.include_dirs), is_there);
  for (const HeaderPackage& package : kHeaderPackages) {
    const auto holds_it = [&](const fs::path& place) { return is_there(place / package.sample); };
    if (std::ranges::none_of(toolchain.include_dirs, holds_it))
      toolchain.missing.push_back(package.name(toolchain.version));
  }
}

// Whether the builtins of version `builtins`, such as {"12", "4"}, belong to a library whose name ends in `suffix`,
// such as {"so", "12"} or {"so", "12", "4", "127"}.
bool versions_agree(const std::vector<std::string_view>& suffix, const std::vector<std::string_view>& builtins) {
  if (builtins.size() != 2) return false;
  const bool major_agrees = suffix.size() < 2 || suffix[1] == builtins[0];
  const bool minor_agrees = suffix.size() < 3 || suffix[2] == builtins[1];
  return major_agrees && minor_agrees;
}

// The name of the builtins library is the one place that tells the version without loading anything.
Toolchain identify(const std::string& kind, const fs::path& path) {
  Toolchain toolchain;
  toolchain.kind = kind;
  toolchain.build_id = build_id(path);
  toolchain.library = fs::canonical(path);
  toolchain.modified = fs::last_write_time(toolchain.library);
  const std::string file = toolchain.library.filename();
  const std::vector<std::string_view> suffix = split(std::string_view(file).substr(file.rfind(".so") + 1), ".");
  const std::string stem = contains(file, ".alt.") ? "libnvrtc-builtins.alt.so." : "libnvrtc-builtins.so.";
  for (const fs::directory_entry& sibling : fs::directory_iterator(toolchain.library.parent_path())) {
    const std::string name = sibling.path().filename();
    if (!name.starts_with(stem)) continue;
    const std::vector<std::string_view> parts = split(std::string_view(name).substr(stem.size()), ".");
    if (!versions_agree(suffix, parts)) continue;
    toolchain.builtins = toolchain.library.parent_path() / name;
    toolchain.version = cuda_version(parts[0], parts[1]);
  }
  if (toolchain.builtins.empty()) {
    throw ToolchainError(fmt::format("{} has no {}* beside it; both come in the package nvidia-cuda-nvrtc{}",
                                     path.native(), stem, contains(file, ".so.12") ? "-cu12" : ""));
  }
  if (toolchain.version < 12000 || toolchain.version >= 14000) {
    throw ToolchainError(
        fmt::format("{} is NVRTC {}, and cukiln needs 12 or 13", path.native(), version_text(toolchain.version)));
  }
  add_headers(toolchain);
  return toolchain;
}

std::vector<fs::path> libraries_in(const fs::path& dir) {
  std::vector<fs::path> libraries{dir / "libnvrtc.so.13", dir / "libnvrtc.so.12"};
  std::erase_if(libraries, [](const fs::path& path) { return !is_there(path); });
  return libraries;
}

// Folders to search, in order, each after the kind of install that it would hold.
using LibraryDirs = std::vector<std::pair<std::string, fs::path>>;

LibraryDirs wheel_dirs(const ToolchainSearch& search) {
  LibraryDirs dirs;
  for (const fs::path& dir : search.package_dirs) {
    if (!is_accessible(dir / "nvidia", F_OK)) continue;
    for (const char* wheel : {"nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"}) dirs.emplace_back("pip", dir / wheel);
  }
  return dirs;
}

LibraryDirs machine_dirs() {
  LibraryDirs dirs;
  std::vector<fs::path> prefixes;
  const auto add_prefix = [&](const char* kind, const fs::path& prefix) {
    if (prefix.empty() || !is_accessible(prefix, F_OK)) return;
    // The variables, nvcc and /usr/local/cuda usually all lead to one toolkit, which is searched once.
    std::error_code error;
    const auto is_same = [&](const fs::path& other) { return fs::equivalent(other, prefix, error); };
    if (std::ranges::any_of(prefixes, is_same)) return;
    prefixes.push_back(prefix);
    for (const fs::path& dir : {prefix / kTargetDir / "lib", prefix / "lib64", prefix / "lib"})
      dirs.emplace_back(kind, dir);
  };
  add_prefix("conda", environment("CONDA_PREFIX"));
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) add_prefix("toolkit", environment(variable));
  if (const auto nvcc = find_program("nvcc")) add_prefix("toolkit", nvcc->parent_path().parent_path());
  add_prefix("toolkit", "/usr/local/cuda");
  dirs.emplace_back("system", kSystemDir);
  return dirs;
}

void add_installs_in(const std::string& kind, const fs::path& dir, std::vector<Toolchain>& toolchains) {
  for (const fs::path& library : libraries_in(dir)) {
    std::error_code error;
    const auto is_same = [&](const Toolchain& other) { return fs::equivalent(other.library, library, error); };
    try {
      if (std::ranges::none_of(toolchains, is_same)) toolchains.push_back(identify(kind, library));
    } catch (const ToolchainError&) {
      // A broken install is skipped, unless it is in the last place that is searched and no other has been found.
      if (toolchains.empty() && kind == "system") throw;
    }
  }
}

std::vector<Toolchain> search_installs(const ToolchainSearch& search,
                                       const std::optional<Destination>& destination = {}) {
  std::vector<Toolchain> toolchains;
  std::exception_ptr first_failure;
  const auto is_ideal = [&](const Toolchain& toolchain) { return destination && toolchain.is_ideal_for(*destination); };
  const auto finds_ideal_in = [&](const std::pair<std::string, fs::path>& dir) {
    try {
      add_installs_in(dir.first, dir.second, toolchains);
    } catch (const std::system_error& error) {
      if (!is_lasting(error)) throw;
      if (!first_failure) first_failure = std::current_exception();
    }
    return std::ranges::any_of(toolchains, is_ideal);
  };
  if (std::ranges::any_of(wheel_dirs(search), finds_ideal_in) || std::ranges::any_of(machine_dirs(), finds_ideal_in))
    return toolchains;
  if (toolchains.empty() && first_failure) std::rethrow_exception(first_failure);
  return toolchains;
}

// The install that `CUKILN_NVRTC` names, with the headers of another of its version if it lacks some.
Toolchain named_install(const ToolchainSearch& search) {
  const std::vector<fs::path> inside = libraries_in(search.nvrtc);
  if (inside.empty() && !fs::is_regular_file(search.nvrtc)) {
    throw ToolchainError(
        fmt::format("CUKILN_NVRTC is {}, which is neither an NVRTC library nor a folder with one", search.nvrtc));
  }
  Toolchain toolchain = identify("CUKILN_NVRTC", inside.empty() ? fs::path(search.nvrtc) : inside.front());
  if (toolchain.missing.empty()) return toolchain;
  try {
    for (const Toolchain& other : search_installs(search)) {
      if (other.version != toolchain.version || other.missing.size() >= toolchain.missing.size()) continue;
      toolchain.include_dirs = other.include_dirs;
      toolchain.missing = other.missing;
    }
  } catch (const std::system_error& error) {
    if (!is_lasting(error)) throw;
  }
  return toolchain;
}

bool can_serve(const Toolchain& toolchain, const Destination& destination) {
  const std::uint32_t sm = destination.target.sm;
  const std::uint32_t driver = destination.driver_version;
  if (driver != 0 && !driver_loads(driver, toolchain.version, destination.target.output)) return false;
  // CUDA 13 dropped the GPUs before sm_75, and CUDA 12.8 added those from sm_100 on.
  if (toolchain.version >= 13000) return sm >= 75;
  return sm < 100 || toolchain.version >= 12080;
}

}  // namespace

bool Toolchain::is_ideal_for(const Destination& destination) const {
  return missing.empty() && can_serve(*this, destination);
}

bool Toolchain::is_current() const {
  std::error_code error;
  return fs::last_write_time(library, error) == modified;
}

std::string Toolchain::advice_for(std::string_view header) const {
  // Its wheel is large, and comes with torch, so cukiln's extras leave it out.
  if (header == "curand_kernel.h")
    return fmt::format("cuRAND is missing; run `pip install 'cuda-toolkit[curand]=={}.*'`", version_text(version));
  for (const HeaderPackage& package : kHeaderPackages) {
    const auto starts = [&](std::string_view prefix) { return header.starts_with(prefix); };
    if (has(missing, package.name(version)) && std::ranges::any_of(split(package.prefixes, " "), starts)) {
      return fmt::format("NVRTC {} at {} has no {} with it; {}", version_text(version), library.native(), header,
                         advice_to_install(package, version));
    }
  }
  return {};
}

std::vector<std::string> Toolchain::advice() const {
  std::vector<std::string> lines;
  for (const HeaderPackage& package : kHeaderPackages) {
    if (has(missing, package.name(version)))
      lines.push_back(fmt::format("{} is missing; {}", package.sample, advice_to_install(package, version)));
  }
  return lines;
}

std::vector<Toolchain> find_toolchains(const ToolchainSearch& search, const std::optional<Destination>& destination) {
  if (search.nvrtc == "none") return {};
  try {
    return search.nvrtc.empty() ? search_installs(search, destination) : std::vector{named_install(search)};
  } catch (const std::system_error& error) {
    throw ToolchainError(fmt::format("cannot look for NVRTC: {}", error.what()));
  }
}

const Toolchain* choose_toolchain(const std::vector<Toolchain>& toolchains, const Destination& destination) {
  const auto rank = [&](const Toolchain& toolchain) {
    return std::pair(!can_serve(toolchain, destination), toolchain.missing.size());
  };
  return toolchains.empty() ? nullptr : &*std::ranges::min_element(toolchains, {}, rank);
}

std::uint32_t cuda_version(std::string_view major, std::string_view minor) {
  const std::uint64_t version = (parse_unsigned(major).value_or(0) * 1000) + (parse_unsigned(minor).value_or(0) * 10);
  return static_cast<std::uint32_t>(version);
}

std::string install_advice(std::uint32_t major) { return fmt::format("run `pip install 'cukiln[cu{}]'`", major); }

std::string install_advice(const Destination& destination) {
  const bool has_old_driver = destination.driver_version != 0 && destination.driver_version < 13000;
  return install_advice(has_old_driver || destination.target.sm < 75 ? 12 : 13);
}

}  // namespace cukiln
