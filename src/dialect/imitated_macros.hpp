// A stand-in's macro has the meaning of the real one, but not always its spelling, which `#` would show in a string.
// The preprocessor marks each such string. In a message the mark is dropped, and anywhere else it is an error.
#pragma once

#include <string_view>

namespace cukiln {

/// The word that follows such a string in preprocessed text.
inline constexpr std::string_view kImitatedStringMark = "__cukiln_unsupported_string";

/// Whether NVRTC's own header may define `macro` in other words than nvcc's headers do.
bool is_imitated_by_nvrtc(std::string_view macro);

/// The same, for the definition of `macro` in the file at `path`.
bool is_imitated(std::string_view path, std::string_view macro);

}  // namespace cukiln
