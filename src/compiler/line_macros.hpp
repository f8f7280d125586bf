// Tells whether moving a source's code could change what it means.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace cukiln {

enum class Movement : std::uint8_t { within_lines, to_other_lines };

/// False only if nothing asks for a position as `std::source_location` does, and if lines change, no word of `text` can
/// lead to `__LINE__`. All definitions in `text` and `headers` count, in whichever `#if` branch.
bool may_depend_on_positions(std::string_view text, std::span<const std::string> headers, Movement movement);

}  // namespace cukiln
