// Tells whether moving a source's code to other lines could change what its macros expand to.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace cukiln {

/// False only if no word of `text` can lead to `__LINE__`, by any of the definitions in `text` and `headers`, in
/// whichever `#if` branch.
bool may_depend_on_lines(std::string_view text, std::span<const std::string> headers);

}  // namespace cukiln
