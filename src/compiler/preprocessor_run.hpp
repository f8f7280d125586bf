// One run of cukiln's preprocessor, which starts from NVRTC's macros and reuses an earlier run where it can.
#pragma once

#include <span>
#include <string>

#include "compiler/compilation.hpp"
#include "preprocessor/preprocess.hpp"

namespace cukiln {

/// Preprocesses `input`, and then each of `expressions`, as lines of `kExpressionsPath`. `reason` is for the log.
pp::Result preprocess(Compilation& compilation, const Unit& unit, const NvrtcInput& input,
                      std::span<const std::string> expressions, std::string_view reason, const FetchFile& fetch,
                      const pp::Imitations& imitations);

}  // namespace cukiln
