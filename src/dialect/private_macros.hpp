// The macros that glibc and libstdc++ define for their own use, such as `_BITS_TYPES_H` and `__USE_GNU`. The stand-ins
// have almost none of them.
#pragma once

#include <string_view>

namespace cukiln {

/// Whether the real headers may define this reserved name.
bool is_private_macro(std::string_view macro);

}  // namespace cukiln
