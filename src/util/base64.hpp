// Bytes as text, for the libraries in a recording.
#pragma once

#include <string>
#include <string_view>

namespace cukiln {

std::string to_base64(std::string_view bytes);

/// Text that is not base64 is a `FormatError`.
std::string from_base64(std::string_view text);

}  // namespace cukiln
