// nvcc reads the system's headers and runs other programs, and a change in any of them can change a binary. So they are
// inputs of an entry, under two virtual roots that say how each is hashed.
#include "toolchain/nvcc.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <system_error>

#include "model/limits.hpp"
#include "toolchain/build_id.hpp"
#include "util/digest.hpp"
#include "util/environment.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

constexpr std::string_view kSystemRoot = "/<cuda-system>";
constexpr std::string_view kToolRoot = "/<cuda-tool>";

// Runs `action`, and makes a failure to read a file a `ToolchainError`, so that it is not taken for a missing file.
template <class Action>
auto while_reading(std::string_view subject, const Action& action) {
  try {
    return action();
  } catch (const std::system_error& error) {
    throw ToolchainError(fmt::format("cannot read {}: {}", subject, error.what()));
  }
}

// Empty if there is no file.
std::string digest_of_file(const fs::path& path) {
  const auto bytes = read_file(path, limits::kEntryBytes);
  return bytes ? digest(clean_text(*bytes).value_or(*bytes)) : "";
}

// A program's build id, or its digest if it is a script; empty if there is none.
std::string identity_of(const fs::path& program) {
  if (!is_accessible(program, F_OK)) return {};
  try {
    return build_id(program);
  } catch (const ToolchainError&) {
    return digest_of_file(program);
  }
}

std::optional<fs::path> locate(const std::string& name) {
  if (!contains(name, "/")) return find_program(name);
  return is_accessible(name, X_OK) ? std::optional(fs::absolute(name)) : std::nullopt;
}

std::optional<fs::path> locate_nvcc(const ToolchainSearch& search) {
  if (const std::string chosen = environment("NVCC"); !chosen.empty()) {
    if (auto nvcc = locate(chosen)) return nvcc;
    throw ToolchainError(fmt::format("NVCC is {}, which is not a program", chosen));
  }
  std::vector<std::string> places{environment("CUDA_HOME") + "/bin/nvcc"};
  for (const fs::path& dir : search.package_dirs) places.push_back(dir / "nvidia/cu13/bin/nvcc");
  places.insert(places.end(), {"nvcc", "/usr/local/cuda/bin/nvcc"});
  for (const std::string& place : places) {
    std::optional<fs::path> nvcc = locate(place);
    // Where there is no toolkit, extensions get a CUDA_HOME whose nvcc is a link to nvcc_stand_in.sh.
    if (nvcc && !fs::canonical(*nvcc).native().ends_with("/libexec/cukiln/nvcc")) return nvcc;
  }
  return std::nullopt;
}

std::optional<Toolchain> identify_nvcc(const ToolchainSearch& search) {
  const std::optional<fs::path> nvcc = locate_nvcc(search);
  if (!nvcc) return std::nullopt;
  const std::string chosen_host = environment("NVCC_CCBIN");
  const fs::path host_compiler = locate(chosen_host.empty() ? "gcc" : chosen_host).value_or("");
  Toolchain toolchain{
      .kind = "nvcc", .library = *nvcc, .build_id = digest(identity_of(*nvcc) + identity_of(host_compiler))};
  std::error_code error;
  toolchain.modified = fs::last_write_time(*nvcc, error);
  return toolchain;
}

}  // namespace

std::optional<Toolchain> find_nvcc(const ToolchainSearch& search) {
  return while_reading("nvcc or its host compiler", [&] { return identify_nvcc(search); });
}

std::vector<std::string> with_nvcc_variables(const std::vector<std::string>& flags) {
  std::vector<std::string> words = shell_words(environment("NVCC_PREPEND_FLAGS"));
  words.insert(words.end(), flags.begin(), flags.end());
  std::ranges::move(shell_words(environment("NVCC_APPEND_FLAGS")), std::back_inserter(words));
  return words;
}

std::string system_file_path(const std::string& path) { return std::string(kSystemRoot) + path; }

std::string tool_path(const std::string& path) { return std::string(kToolRoot) + path; }

std::optional<std::string> digest_of_tool_input(const std::string& path) {
  if (path.starts_with(kSystemRoot))
    return while_reading("a system header", [&] { return digest_of_file(path.substr(kSystemRoot.size())); });
  if (path.starts_with(kToolRoot))
    return while_reading("a program of the toolkit", [&] { return identity_of(path.substr(kToolRoot.size())); });
  return std::nullopt;
}

Linker Linker::of(const Toolchain& toolchain) {
  const fs::path dir = toolchain.library.parent_path();
  const fs::path wheels = dir.parent_path().parent_path();
  Linker linker;
  const auto is_there = [](const fs::path& path) {
    return while_reading("the linker's folder", [&] { return is_accessible(path, F_OK); });
  };
  for (const fs::path& place :
       {dir, dir / "../lib64", dir / "../lib", wheels / "nvjitlink/lib", wheels / "cuda_runtime/lib"}) {
    for (const std::uint32_t major : {13, 12}) {
      const fs::path library = place / fmt::format("libnvJitLink.so.{}", major);
      // The version of nvcc is not known here, and is 0.
      const bool version_suits = toolchain.version == 0 || toolchain.version / 1000 == major;
      if (linker.library.empty() && version_suits && is_there(library)) linker.library = library;
    }
    if (linker.runtime.empty() && is_there(place / "libcudadevrt.a")) linker.runtime = place / "libcudadevrt.a";
  }
  if (!linker.library.empty()) return linker;
  throw ToolchainError(fmt::format("linking needs nvJitLink beside {}; install the package nvidia-nvjitlink{}",
                                   toolchain.library.native(), toolchain.version / 1000 == 12 ? "-cu12" : ""));
}

std::string Linker::digest() const {
  return while_reading("the linker", [&] { return cukiln::digest(build_id(library) + digest_of_file(runtime)); });
}

}  // namespace cukiln
