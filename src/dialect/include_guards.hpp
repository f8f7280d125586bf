// The include guards of glibc's and libstdc++'s public headers, such as `_STDINT_H` and `_GLIBCXX_VECTOR`. A source
// may test one to learn whether its header has been included.
#pragma once

#include <string>
#include <string_view>

namespace cukiln {

/// The lines that define the guards of the real header, for the end of its stand-in. They are empty for most names.
std::string include_guard_lines(std::string_view header);

bool is_include_guard(std::string_view macro);

}  // namespace cukiln
