// Respells the string and character literals that NVRTC reads in another way than nvcc.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cukiln {

/// `text` with each such literal spelled so that both agree, and every line where it was; nothing if it has none.
std::optional<std::string> with_portable_literals(std::string_view text);

}  // namespace cukiln
