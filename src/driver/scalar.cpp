#include "driver/scalar.hpp"

#include <algorithm>
#include <bit>

namespace cukiln {

std::optional<std::uint16_t> narrow_real(double value, int mantissa_bits) {
  constexpr int kWideMantissa = 52;
  constexpr int kWideBias = 1023;
  const auto wide = std::bit_cast<std::uint64_t>(value);
  const std::uint64_t sign = wide >> 63 << 15;
  const std::uint64_t fraction = wide & ((std::uint64_t{1} << kWideMantissa) - 1);
  const int exponent = static_cast<int>(wide << 1 >> (kWideMantissa + 1)) - kWideBias;
  const std::uint64_t infinity = 0x7fffU >> mantissa_bits << mantissa_bits;
  if (exponent > kWideBias) return sign | (fraction == 0 ? infinity : 0x7fffU);

  // Below the least normal exponent, more of the significand is shifted out.
  const int least = 2 - (1 << (14 - mantissa_bits));
  const int shift = kWideMantissa - mantissa_bits + std::max(least - exponent, 0);
  if (shift > kWideMantissa + 1) return sign;
  const std::uint64_t significand = fraction | (std::uint64_t{1} << kWideMantissa);
  const std::uint64_t rounded =
      (significand + (std::uint64_t{1} << (shift - 1)) - 1 + (significand >> shift & 1)) >> shift;
  // The leading bit, and any carry from the rounding, add to the exponent.
  const std::uint64_t bits = (static_cast<std::uint64_t>(std::max(exponent - least, 0)) << mantissa_bits) + rounded;
  return bits < infinity ? std::optional<std::uint16_t>(sign | bits) : std::nullopt;
}

}  // namespace cukiln
