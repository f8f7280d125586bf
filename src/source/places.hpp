#pragma once

#include <string>
#include <vector>

#include "source/snapshot.hpp"

namespace cukiln {

/// Where a profiler or a debugger can find a program's files. Only a build with line info has any use for that, and
/// only such a build depends on where it was made.
class SourcePlaces {
 public:
  /// What was given as text is written under `text_dir`, by its digest, unless that is empty.
  SourcePlaces(const Snapshot& snapshot, std::vector<fs::path> toolchain_dirs, fs::path text_dir);

  /// The path on this machine of a file of the program, or of one that it is linked with.
  [[nodiscard]] std::string real_path(const Snapshot& snapshot, const std::string& path) const;

  /// Changes when any of those paths would.
  [[nodiscard]] const std::string& digest() const { return digest_; }

 private:
  [[nodiscard]] fs::path text_path(const SourceFile& file, const std::string& name) const;
  std::string write_texts(const Snapshot& snapshot) const;

  std::vector<fs::path> toolchain_dirs_;
  fs::path text_dir_;
  std::string digest_;
};

}  // namespace cukiln
