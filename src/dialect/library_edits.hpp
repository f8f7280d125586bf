// Makes the headers of other libraries mean under NVRTC what they mean under nvcc.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cukiln {

/// The text to compile in place of `text`, which is that of the header at `path`. Each line stays where it was. There
/// is no value for a header that needs no change.
std::optional<std::string> edited_library_header(std::string_view path, std::string_view text);

/// CUTLASS and CuTe have a few host functions that they do not hide from NVRTC. For one of their headers, this has
/// NVRTC accept those. A call of one from device code is then that of an undefined function.
std::string with_host_functions_allowed(std::string_view path, std::string text);

}  // namespace cukiln
