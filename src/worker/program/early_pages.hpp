// Has another core fault in memory that a compile is about to need. The kernel clears each page as it is first touched,
// which is a tenth of a small compile, and more in a virtual machine.
#pragma once

#include <span>

namespace cukiln {

/// Returns at once. The memory may be in use meanwhile, and its content does not change.
void fault_in_ahead(std::span<char> memory);

}  // namespace cukiln
