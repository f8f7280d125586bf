// Writes the C++ functions and methods of torch's operators, for the names that a source has.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

namespace cukiln {

using WordSet = std::set<std::string, std::less<>>;

/// The macros `__CUKILN_TENSOR_METHODS` and `__CUKILN_OPERATORS` of the light headers, and `__CUKILN_HAS_` with the
/// name of each operator that they have. `yaml` is torch's native_functions.yaml.
std::string operator_macros(std::string_view yaml, const WordSet& words);

/// Each of torch's `AT_DISPATCH_` macros for a group of dtypes that is among `words`.
std::string dispatch_macros(const WordSet& words);

}  // namespace cukiln
