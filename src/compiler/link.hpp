#pragma once

#include <vector>

#include "compiler/workbench.hpp"

namespace cukiln {

/// Links relocatable cubins, or LTO-IR, with each other and with the device runtime into one cubin. The outcome has PTX
/// only for LTO-IR. A failure is a `CompileError`.
Outcome link(Workbench& bench, Output kind, std::vector<LinkInput> modules);

}  // namespace cukiln
