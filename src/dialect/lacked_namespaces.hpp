// Finds the using-directives for a library of which no stand-in has any part, such as `using namespace fmt`. Under
// nvcc, any call after one may reach a function of that library.
#pragma once

#include <string_view>
#include <vector>

#include "dialect/outline.hpp"

namespace cukiln {

/// In a device view, such a directive names this namespace instead. It has the names that the code may test for.
inline constexpr std::string_view kLackedNamespace = "__cukiln_lacked";

/// Each range ends after its semicolon.
std::vector<TokenRange> find_directives_for_lacked_namespaces(const Outline& outline);

}  // namespace cukiln
