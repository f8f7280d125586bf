#pragma once

#include <optional>
#include <string_view>

namespace cukiln {

/// The text of a file of `kernels/`, by its path there. The build puts them all in the library.
std::optional<std::string_view> embedded_file(std::string_view path);

}  // namespace cukiln
