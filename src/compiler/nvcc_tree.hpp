// A program's snapshot as files, for nvcc, which reads only from disk.
//
// nvcc passes its arguments through a shell, so it is given only relative names made here, and never one of the user's:
// `folder0` for the source's folder, `folder1` for the first folder of headers, and so on. Those folders are empty.
// Each path that the preprocessor tries comes to `look_up` (see worker/lookups), which answers with a copy of what
// the snapshot has there. So the compiler's own search decides which file is meant, and every path that it tried is an
// input, whether or not a file was there.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/compilation.hpp"
#include "util/scratch_dir.hpp"

namespace cukiln {

class NvccTree {
 public:
  /// `macros` is text that is read ahead of every header, CUDA's included.
  NvccTree(Compilation& compilation, const Unit& unit, const std::string& macros);

  [[nodiscard]] const fs::path& dir() const { return dir_.path(); }

  /// Runs `command`, which is nvcc with its flags, on `source`. `reason` is for the log.
  CommandResult compile(std::vector<std::string> command, std::string_view source, const std::string& reason);

 private:
  /// The path that the preprocessor is to open in place of `path`; empty if there is no file.
  std::string look_up(const std::string& path);
  std::string look_up_marker(const std::string& path);
  std::string look_up_in_snapshot(const std::string& virtual_path);
  std::string look_up_in_system(const std::string& path);
  [[nodiscard]] bool is_system_path(const std::string& path) const;
  void check_system_files() const;

  Compilation& compilation_;
  const Unit& unit_;
  ScratchDir dir_;
  /// The virtual root of each folder, by the name that nvcc is given.
  std::map<std::string, std::string> roots_;
  std::vector<std::string> search_flags_;
  /// The folder that stands for all those of `CPATH`.
  std::string cpath_folder_;
  /// The folders that the compiler searches without being told to, each ending in a slash.
  std::vector<std::string> system_dirs_;
  bool knows_system_dirs_ = false;
  /// The name of each copy, by the identity of its file.
  std::map<std::string, std::string> copies_;
  /// The digest that each of the system's paths had when it was first looked up; empty where there was no file.
  std::map<std::string, std::string> system_digests_;
};

}  // namespace cukiln
