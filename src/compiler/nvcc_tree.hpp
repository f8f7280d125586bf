#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/workbench.hpp"
#include "util/scratch_dir.hpp"

namespace cukiln {

/// A program's snapshot as files, for nvcc, which reads only from disk. nvcc passes its arguments through a shell, so
/// it is given only the relative names made here, and never one of the user's.
///
/// The files that the program named are copied out of the snapshot. Any other is found through a link to the real
/// folder, and checked against the snapshot afterwards.
class NvccTree {
 public:
  NvccTree(Workbench& bench, const Unit& unit);

  [[nodiscard]] const fs::path& dir() const { return dir_.path(); }

  /// The flags that make nvcc search as NVRTC would.
  [[nodiscard]] const std::vector<std::string>& search_flags() const { return search_flags_; }

  /// Writes a file of our own beside the source, and returns its relative path.
  std::string write_beside_source(const std::string& name, std::string_view text) const;

  /// Notes as inputs all that a compile which began at `start` has read, from its dependency file. A file that is not
  /// as the snapshot has it is a `CompileError`.
  void note_dependencies(std::string_view rules, fs::file_time_type start);

  /// `log` with virtual paths for the names made here.
  [[nodiscard]] std::string with_virtual_paths(std::string log) const;

 private:
  [[nodiscard]] std::string copy_dir(const std::string& root) const;
  void note_dependency(const std::string& path, fs::file_time_type start);

  Workbench& bench_;
  const Unit& unit_;
  ScratchDir dir_;
  /// The source's root comes first.
  std::vector<std::string> roots_;
  /// Enough levels for every `..` to stay inside.
  std::string padding_;
  std::vector<std::string> search_flags_;
};

}  // namespace cukiln
