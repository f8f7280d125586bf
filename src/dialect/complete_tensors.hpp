// Defines torch's `Tensor` and `ArrayRef` for the trial that tensor_uses.hpp describes.
#pragma once

#include <string>

#include "dialect/outline.hpp"

namespace cukiln {

/// The text that defines them, with every member and function that `tokens` could look for.
std::string complete_tensor_classes(const Outline& outline, Tokens tokens);

}  // namespace cukiln
