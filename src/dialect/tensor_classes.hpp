// The stand-ins only declare torch's `Tensor` and `ArrayRef`. A view whose code may meet one starts with the
// definitions in headers/cukiln/tensor_classes.h, since a template would find no members in an incomplete class, and
// would silently choose other code than under nvcc.
#pragma once

#include <string>
#include <string_view>

#include "dialect/outline.hpp"

namespace cukiln {

/// The text that defines the classes for `tokens`, which are the view's. It is empty if they cannot meet one.
std::string tensor_classes_for(const Outline& outline, Tokens tokens);

/// The path that the compiler is shown for that text.
inline constexpr std::string_view kTensorClassesPath = "/<cukiln>/tensor_classes.h";

/// Whether a function, as source spells it, is a member of those classes.
bool is_member_of_tensor_class(std::string_view function);

}  // namespace cukiln
