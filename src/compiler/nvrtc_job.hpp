// What the front ends on NVRTC share: the flags of a job.
#pragma once

#include <string>
#include <vector>

#include "compiler/compilation.hpp"

namespace cukiln {

/// Included ahead of the source. It lies in the source's folder, so that the user's own pre-includes are found from it
/// as the source's includes are.
inline constexpr std::string_view kPreludePath = "/<source>/__cukiln_prelude.cuh";

/// The input for `unit` with all its flags, and still without its source. Headers are searched for in the virtual
/// folders `include_roots`.
NvrtcInput nvrtc_input(const Compilation& compilation, const Unit& unit, std::vector<std::string> include_roots);

}  // namespace cukiln
