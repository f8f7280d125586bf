// What the light headers must know of a source before it is preprocessed. The scan covers every `#if` branch of the
// user's files. A name that it misses is missing from the headers too, and so is a compile error.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "extension/inputs.hpp"
#include "extension/light/torch_headers.hpp"

namespace cukiln {

struct SourceScan {
  /// Every identifier, also in directives and in the names of headers.
  WordSet words;
  /// Those that stand in more than one place.
  WordSet repeated_words;
  /// The macros that an `#if` may test, by itself or through other macros.
  WordSet tested_macros;
  /// By the name under which it is included, the path of each header of torch's.
  std::map<std::string, std::string> torch_headers;
  /// The canonical paths of the files that were scanned.
  std::set<fs::path> files;
};

/// Scans `files`, which are the source and the headers that are included ahead of it, and the user's headers that they
/// may include from `search_dirs`. Paths may be relative to `working_dir`. `definitions` are the operands of `-D`.
SourceScan scan_source(const std::vector<std::string>& files, const std::vector<std::string>& definitions,
                       const fs::path& working_dir, const std::vector<std::string>& search_dirs, UserFileTest& is_user,
                       TorchDirs& torch_dirs);

}  // namespace cukiln
