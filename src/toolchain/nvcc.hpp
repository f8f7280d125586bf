// Finds nvcc and the linker, and identifies the files of theirs that are inputs of an entry.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "toolchain/toolchain.hpp"

namespace cukiln {

/// The nvcc of `NVCC`, of `CUDA_HOME`, of NVIDIA's wheel, on `PATH` or in /usr/local/cuda, identified together with its
/// host compiler. Its version is not known until it is run. An `NVCC` that is not a program is a `ToolchainError`.
std::optional<Toolchain> find_nvcc(const ToolchainSearch& search);

/// The words of `NVCC_PREPEND_FLAGS`, then `flags`, then the words of `NVCC_APPEND_FLAGS`.
std::vector<std::string> with_nvcc_variables(const std::vector<std::string>& flags);

/// The paths, among an entry's inputs, of one of the system's headers and of one of the toolkit's programs.
std::string system_file_path(const std::string& path);
std::string tool_path(const std::string& path);

/// The digest that such an input has now; nothing if `path` is not of such an input. One that cannot be read is a
/// `ToolchainError`.
std::optional<std::string> digest_of_tool_input(const std::string& path);

/// nvJitLink and the device runtime, as they lie with a toolchain.
struct Linker {
  fs::path library;
  /// Empty if there is none.
  fs::path runtime;

  /// A toolchain without nvJitLink is a `ToolchainError` that names its package.
  static Linker of(const Toolchain& toolchain);

  /// The digest that identifies both files among an entry's inputs, under `kLinkerPath`.
  [[nodiscard]] std::string digest() const;
};

inline constexpr std::string_view kLinkerPath = "/<cuda-linker>";

}  // namespace cukiln
