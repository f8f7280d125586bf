// Gives each file the predefined macros that it expects. The user's files must see those of nvcc and g++, which
// headers/cukiln/predefined.h defines, and not NVRTC's. NVIDIA's headers must see only NVRTC's, or they would take it
// for nvcc. Both edits rename single words, so each line stays where it is.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace cukiln {

/// Stands before a name that has been renamed.
inline constexpr std::string_view kRenamed = "__cukiln";

/// Whether headers/cukiln/predefined.h defines `macro`.
bool is_predefined_for_nvcc(std::string_view macro);

/// Whether NVRTC gives `macro` another value than nvcc does, and does not let it be redefined.
bool is_fixed_by_nvrtc(std::string_view macro);

/// Whether `text` may have such a macro. This is far quicker than lexing it.
bool may_name_fixed_macro(std::string_view text);

/// `text` with `kRenamed` before each word for which `is_renamed` holds.
std::string with_words_renamed(std::string_view text, const std::function<bool(std::string_view word)>& is_renamed);

/// The text of one of NVIDIA's headers, whose directives no longer name the macros of nvcc and g++.
std::string without_nvcc_macros(std::string_view text);

}  // namespace cukiln
