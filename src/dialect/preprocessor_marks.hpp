// Words that are put into a source to pass through NVRTC's preprocessor, so that its output can be corrected to g++'s.
// line_edits.hpp and comma_edits.hpp say where they go.
//
// Only the device view defines and removes them. A source that is compiled as it is written fails at the first.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cukiln {

/// A macro that expands to nothing.
inline constexpr std::string_view kNoTokensMark = "__cukiln_no_tokens";

/// These stand before and after a stretch of text in which `__LINE__` is to be `line`. Stretches may nest.
std::string opening_line_mark(std::size_t line);
std::string closing_line_mark(std::size_t line);

/// The closing mark for a stretch that a word or a literal follows with no space between.
std::string separating_line_mark(std::size_t line);

/// `text` with a macro in place of `__LINE__`, whose value can still be recognised in the preprocessor's output.
std::string with_line_macro_marked(std::string text);

/// The lines that define the marks that are macros.
std::string mark_definitions();

/// The preprocessor's output without any mark, and with each value of `__LINE__` corrected.
std::string with_marks_resolved(std::string output);

}  // namespace cukiln
