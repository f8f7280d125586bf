// NVRTC's `pow(float, int)` gives a float where nvcc's gives a double, and its `isnan`, `isinf`, `isfinite` and
// `signbit` give an int, not always 0 or 1, where nvcc's give a bool. Its declarations cannot be taken away. So the
// prelude has nvcc's under other names, and a macro renames every use of the five, in libraries too.
//
// A macro would show to `#ifdef`, to `#undef` and to `##`. A source in which that could happen is preprocessed without
// the macros, and they are defined only for the compile of its device view.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace cukiln {

inline constexpr auto kRenamedMath = std::to_array<std::string_view>({"pow", "isnan", "isinf", "isfinite", "signbit"});

/// The lines that define the macros.
std::string math_renaming_lines();

/// Whether the preprocessor could treat `text` differently once `name` is a macro, other than by renaming it.
bool is_disturbed_by_renaming(std::string_view text, std::string_view name);

/// A message or a mangled symbol, with the names that the user wrote.
std::string without_renaming(std::string text);

}  // namespace cukiln
