// Respells the lines that NVRTC's preprocessor reads in another way than g++'s, which nvcc uses.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cukiln {

/// g++ has its own extensions on unless it is given `-std`.
enum class GnuExtensions : std::uint8_t { off, on };

/// `text` with each such line spelled so that both agree, and every line where it was; nothing if it has none.
std::optional<std::string> with_portable_lines(std::string_view text, GnuExtensions extensions);

}  // namespace cukiln
