// Compiles one file of an extension by one of the three routes, and says what that has read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "extension/host_object.hpp"
#include "extension/inputs.hpp"
#include "extension/tools.hpp"

namespace cukiln {

/// An entry of a host view's table of lines.
struct LineEntry {
  /// An index into the user's files that were read.
  std::uint32_t file = 0;
  std::uint32_t line = 0;
};

void fields(Is<LineEntry> auto& self, auto&& visit) {
  visit("file", self.file);
  visit("line", self.line);
}

struct CompiledFile {
  HostObject object;
  /// What the cache keeps the object under. For a host view, it is also the tag of the table of lines.
  std::string object_key;
  FilesRead read;
  std::vector<LineEntry> lines = {};
  /// Whether the object holds lines that an edit of device code could move.
  bool has_fixed_line = false;
  /// The cache had the object of this host view already.
  bool was_cached = false;
};

/// A digest of all but the files that decides what `compile_file` gives for the source at `index`.
std::string compile_key(const Tools& tools, std::size_t index);

/// The same for the part that only nvcc's route has, which may have to ask for the GPUs. Empty if there is no nvcc.
std::string nvcc_key(const Tools& tools, std::size_t index);

/// With an `nvcc_reason`, a CUDA source takes that route whatever it holds.
CompiledFile compile_file(const Tools& tools, std::size_t index, const std::string& nvcc_reason);

/// nvcc with the architectures to build for, unless `flags` name some. Without nvcc or without an architecture, it is a
/// `ToolchainError` that says why `subject` needs them.
Words nvcc_command(const Tools& tools, const Words& flags, const std::string& subject, const std::string& reason);

}  // namespace cukiln
