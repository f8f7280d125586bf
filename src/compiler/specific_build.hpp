// Finds out whether a build for sm_90 is the same code as one for sm_90a, and so can serve a GPU that would get that.
#pragma once

#include <optional>

#include "compiler/side_task.hpp"
#include "compiler/translation.hpp"

namespace cukiln {

/// A source can test for the suffix in many ways, so only a compile shows that. It runs beside the build itself.
class SpecificBuild {
 public:
  /// Starts the compile, if the build of `unit` is one that could serve in this way.
  SpecificBuild(const Compilation& compilation, const Unit& unit);

  /// Waits for it, and compares it with `translation`, whose code is `ptx`.
  [[nodiscard]] bool equals(const Translation& translation, const std::string& ptx);

 private:
  struct Outcome {
    BuildResult built;
    std::map<std::string, std::string> inputs;
  };

  /// Empty unless the compile has succeeded.
  std::optional<Outcome> outcome_;
  std::optional<SideTask> task_;
};

}  // namespace cukiln
