// The edits for what nvcc accepts and NVRTC refuses, or takes differently. Most of that is GNU's extensions of C++.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "dialect/outline.hpp"
#include "dialect/treatment.hpp"

namespace cukiln {

/// Each gives the name of the function that it stands in.
inline constexpr auto kNamesOfFunction = std::to_array<std::string_view>({"__func__", "__FUNCTION__"});

/// Adds the edits to the tokens that `edits` leave. `used` says what a kernel may use.
void adapt_to_nvrtc(const Outline& outline, Treatments used, TokenEdits& edits);

/// An extension that cannot be rewritten gives way to a name that is not defined, so that it is an error on its line.
/// Given such a name, this says what NVRTC lacks.
std::optional<std::string_view> unsupported_extension(std::string_view name);

}  // namespace cukiln
