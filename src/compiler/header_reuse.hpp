// Compiles with NVRTC so that headers are parsed once, and not again for each instance, program or edit.
#pragma once

#include <optional>

#include "compiler/compilation.hpp"
#include "compiler/source_split.hpp"

namespace cukiln {

/// Runs `job`, whose source is divided as `split` says, if at all. The result, and the inputs that `fetch` records, are
/// the same whether parsed headers are used, made or turned off.
BuildResult compile_split(Compilation& compilation, const Unit& unit, const CompileJob& job,
                          std::optional<SourceSplit> split, const RunLabel& label, const FetchFile& fetch);

}  // namespace cukiln
