// Writes an argument as the bytes of its parameter, for those that need converting: floats and structs.
#pragma once

#include <cstddef>

#include "driver/slot.hpp"

namespace cukiln {

/// Writes `argument` at `place`, which has the size of the slot's parameter. One that does not fit is a `Mismatch`.
void pack_value(const Slot& slot, const Argument& argument, int device, std::byte* place);

/// Whether a struct is one of PyTorch's packed tensor accessors, and so takes a tensor.
bool is_accessor(const Parameter& parameter);

/// The arguments for a struct's members, in a list that `elements` made. For a struct that is only an array, such as
/// `std::array`, a list of all its elements is that one member.
std::span<const Argument> members_in(const Parameter& parameter, const Argument& list);

}  // namespace cukiln
