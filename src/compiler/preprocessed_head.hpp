// Has NVRTC preprocess a source so that its headers are preprocessed once, and not again after each edit of the rest.
#pragma once

#include "compiler/compilation.hpp"

namespace cukiln {

/// Runs `job`. The tokens of the result, their positions, and the inputs that `fetch` records are the same whatever is
/// reused.
PreprocessResult preprocess_reusing_head(Compilation& compilation, const Unit& unit, const PreprocessJob& job,
                                         const RunLabel& label, const FetchFile& fetch);

}  // namespace cukiln
