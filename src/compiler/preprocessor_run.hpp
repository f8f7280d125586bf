// Has NVRTC preprocess a source and its name expressions, unless this process has the result already.
#pragma once

#include <span>
#include <string>

#include "compiler/compilation.hpp"

namespace cukiln {

/// Whether a run is worth keeping for other processes.
enum class Lifetime : std::uint8_t { this_process, beyond_process };

/// Preprocesses the source of `job`, and after it `expressions`, as the lines of `kExpressionsPath`.
PreprocessResult preprocess(Compilation& compilation, const Unit& unit, PreprocessJob job,
                            std::span<const std::string> expressions, Lifetime lifetime, const RunLabel& label,
                            const FetchFile& fetch);

}  // namespace cukiln
