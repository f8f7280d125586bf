// Converts numbers to and from half and bfloat16 on the host, without CUDA's headers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cukiln/dtype.hpp>
#include <optional>

namespace cukiln {

inline constexpr int kHalfMantissaBits = 10;
inline constexpr int kBfloat16MantissaBits = 7;

/// The bits of `value` in a binary floating-point format of 16 bits, rounded once to the nearest, ties to even. Nothing
/// if it is finite and would become infinite.
std::optional<std::uint16_t> narrow_real(double value, int mantissa_bits);

/// The value of such bits.
double widen_real(std::uint16_t bits, int mantissa_bits);

/// Reads a floating-point `dtype`.
double load_real(DType dtype, const std::byte* place);

/// Stores `value` as a floating-point `dtype`. Returns false for a finite value that has become infinite.
bool store_real(DType dtype, double value, std::byte* place);

}  // namespace cukiln
