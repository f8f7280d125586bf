#pragma once

#include <cstdint>
#include <optional>

namespace cukiln {

/// The bits of `value` in a binary floating-point format of 16 bits, rounded once to the nearest, ties to even. Nothing
/// if it is finite and would become infinite. `mantissa_bits` is 10 for half and 7 for bfloat16.
std::optional<std::uint16_t> narrow_real(double value, int mantissa_bits);

}  // namespace cukiln
