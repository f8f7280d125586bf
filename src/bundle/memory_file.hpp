// Gives a path to a bundle that is in memory, so that it is searched and read as any other is.
#pragma once

#include <string_view>

#include "util/file.hpp"

namespace cukiln {

/// The path of a file in memory that holds `bytes` and cannot be changed. It lasts as long as the process, and the same
/// bytes give the same file.
fs::path file_in_memory(std::string_view bytes);

}  // namespace cukiln
