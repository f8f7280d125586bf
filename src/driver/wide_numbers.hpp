// Complex numbers and integers of 128 bits, which a signature describes as structs.
#pragma once

#include <cstddef>
#include <cukiln/argument.hpp>
#include <cukiln/parameter.hpp>
#include <optional>

namespace cukiln {

/// Whether it is a complex type, or the `float2` or `double2` that cuComplex.h calls one.
bool holds_complex(const Parameter& parameter);

bool is_int128(const Parameter& parameter);

/// The nearest double to an argument that is a real number of any kind.
std::optional<double> real_value(const Argument& argument);

/// These return false if the argument is not a number that the parameter can hold.
bool store_complex(const Parameter& parameter, const Argument& argument, std::byte* place);
bool store_int128(const Parameter& parameter, const Argument& argument, std::byte* place);

}  // namespace cukiln
