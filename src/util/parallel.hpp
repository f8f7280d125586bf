// Spreads short pieces of work, such as the reads of many files, over a few threads.
#pragma once

#include <cstddef>
#include <functional>

namespace cukiln {

/// Calls `task` with each number below `count`, and returns when all calls have. A further thread is started only for
/// each `least_per_thread` calls. No thread outlives the call. An exception from `task` is thrown here.
void for_each_in_parallel(std::size_t count, std::size_t least_per_thread,
                          const std::function<void(std::size_t)>& task);

}  // namespace cukiln
