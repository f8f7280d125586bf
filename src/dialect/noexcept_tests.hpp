// Refuses code that asks whether a function of the C library may throw. Under nvcc these are `noexcept`. NVRTC's are
// not, and cannot be declared again.
#pragma once

#include <string_view>

#include "dialect/outline.hpp"
#include "source/source_words.hpp"

namespace cukiln {

/// Whether a file may have such a test once it is preprocessed. `words` are those of the whole source.
bool may_test_noexcept_of_c_library(std::string_view text, const SourceWords& words);

/// Makes each such test in the view an error.
void refuse_noexcept_tests(const Outline& outline, TokenEdits& edits);

}  // namespace cukiln
