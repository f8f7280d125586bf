// Finds the macros whose values cukiln cannot know, because they would come from a header that a stand-in has replaced,
// or from the host compiler itself.
#pragma once

#include "compiler/environment.hpp"
#include "dialect/conditionals.hpp"
#include "preprocessor/preprocess.hpp"

namespace cukiln {

/// A macro is unknown if such a header or the compiler may define it while no file that was read and no option does, or
/// if its value is made of an unknown macro. The result is empty if no directive of the source names any.
IsUnknown find_unknown_macros(const Environment& environment, std::span<const pp::PastedTest> pasted_tests = {});

/// Whether an `#if` in a file that was read tests an unknown macro.
bool has_undecidable_tests(const Environment& environment);

}  // namespace cukiln
