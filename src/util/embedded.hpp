// Files that the build copies into the library, so that it needs no data files at run time.
#pragma once

#include <optional>
#include <string_view>

namespace cukiln {

/// What starts the name of each program that is made from the embedded kernels.
inline constexpr std::string_view kShippedProgramPrefix = "cukiln/";

/// The text of a kernel, a stand-in header or the probe, by its path in the project. The build puts them in the
/// library.
std::optional<std::string_view> embedded_file(std::string_view path);

}  // namespace cukiln
