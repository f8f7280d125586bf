// Has NVRTC compile, and repeats as little of earlier compiles as it can.
#pragma once

#include <map>

#include "compiler/code_layout.hpp"
#include "compiler/compilation.hpp"

namespace cukiln {

/// All that is needed to repeat a run with other name expressions.
struct NvrtcRun {
  TextForm form = TextForm::source;
  CompileJob job;
  /// By the paths that the compiler looked at.
  std::map<std::string, FileReply> replies = {};
  std::vector<std::string> lowered_names = {};
};

/// Runs `job`, whose source is the user's or a rendered device view. The result, and the inputs that `fetch` records,
/// are the same whatever is reused.
BuildResult run_nvrtc(Compilation& compilation, const Unit& unit, TextForm form, CompileJob job, const RunLabel& label,
                      const FetchFile& fetch);

}  // namespace cukiln
