// What the light route needs to know of torch's real headers: where they are, and which macros they define.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "extension/light/declarations.hpp"
#include "extension/tools.hpp"

namespace cukiln {

/// The platform's folders of headers, but for Python's. One thread uses it.
class TorchDirs {
 public:
  explicit TorchDirs(const ExtensionSpec& spec);

  [[nodiscard]] const std::vector<fs::path>& paths() const { return paths_; }

  /// Whether a file lies in one of them. Its path may be relative to the spec's working directory.
  bool holds(const fs::path& file);

 private:
  fs::path working_dir_;
  /// Without links.
  std::vector<fs::path> paths_;
  std::map<fs::path, bool> answers_by_folder_;
};

/// Adds the names in the `#define` lines of a text.
void add_defined_macros(std::string_view text, WordSet& names);

/// The name of every macro that a header of torch's defines anywhere.
WordSet macros_of_torch(const Tools& tools);

}  // namespace cukiln
