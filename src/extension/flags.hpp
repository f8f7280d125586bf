// The flags of an extension's files, and what those for nvcc mean to the host compiler.
#pragma once

#include <cukiln/extension.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "util/file.hpp"

namespace cukiln {

using Words = std::vector<std::string>;

inline void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

/// The words that a shell would make of `flags`, once they are joined with spaces.
Words split_flags(const Words& flags);

bool is_cuda_source(const ExtensionSpec& spec, std::size_t index);

/// The flags of a source as the user gave them, split into words.
Words flags_of_source(const ExtensionSpec& spec, std::size_t index);

/// What nvcc makes of its flags.
struct CudaFlags {
  /// What it passes to the host compiler only to preprocess, with the macros that it defines for some flags.
  Words preprocessor;
  /// What it passes to the host compiler for every step.
  Words host;
  /// The value of `-ccbin`.
  std::string host_compiler;
  /// The flags for NVRTC, with absolute paths.
  Words device;
  /// The architectures that they name, as `__CUDA_ARCH_LIST__` has them; empty if they name none.
  std::string arch_list;
  /// Why they leave no choice but nvcc; otherwise empty.
  std::string nvcc_reason;
};

/// The flags of a CUDA source, with those of nvcc's environment variables and of the spec's `arch_list`.
CudaFlags cuda_flags_of(const ExtensionSpec& spec, std::size_t index);

/// Whether any of nvcc's flags names an architecture.
bool names_architecture(const Words& flags);

/// nvcc's flags for a list such as "8.0;9.0+PTX", "sm_90" or "Ampere". An empty list and "native" give none.
Words arch_flags_of_list(std::string_view list);

}  // namespace cukiln
