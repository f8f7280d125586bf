// NVRTC lays out some classes that are packed or aligned differently from nvcc, with no warning.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "dialect/outline.hpp"

namespace cukiln {

/// Adds the edits by which the class at `index` either has nvcc's layout or does not compile.
void match_layout(const Outline& outline, std::size_t index, TokenEdits& edits);

/// Whether a file, before preprocessing, may have a class that needs `match_layout` even after `with_alignas`.
bool may_need_layout_edits(std::string_view text);

/// A file with the commonest of those edits made, `struct alignas(16)` for `struct __align__(16)`, so that it can be
/// compiled as it is written. There is no value if it needs none.
std::optional<std::string> with_alignas(std::string_view text);

}  // namespace cukiln
