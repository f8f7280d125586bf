// The stand-ins for the headers of the C++ library.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cukiln {

/// The text for `#include <name>`, if libstdc++ 12 has such a header and it is not one of the C library's. The name
/// `cukiln/std.h` gives what nvcc includes ahead of every file.
std::optional<std::string> cxx_header(std::string_view name);

}  // namespace cukiln
