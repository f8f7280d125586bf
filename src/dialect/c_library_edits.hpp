// Under NVRTC, libcu++ and CUDA's headers do without the C library, and declare its integers and limits themselves.
// Theirs are not nvcc's: `int64_t` is `long long`, and `FLT_MAX` is missing. So they are made to include the stand-ins.
// The constants of their <cmath> and of the 16-bit floats also differ under NVRTC, and get nvcc's definitions.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cukiln {

/// `text` as it is to be served, if `path` is one of those headers. Every line stays where it was.
std::optional<std::string> with_c_library(std::string_view path, std::string_view text);

}  // namespace cukiln
