// Flags that cukiln's table lacks. A newer NVRTC may have them, so the NVRTC in use is asked.
#pragma once

#include <span>
#include <string>

#include "toolchain/toolchain.hpp"
#include "worker/pool.hpp"

namespace cukiln {

/// Throws an `ArgumentError` for the first of `flags` that this NVRTC does not know.
void check_unlisted_flags(const Toolchain& toolchain, const CompileLimits& limits, std::span<const std::string> flags);

}  // namespace cukiln
