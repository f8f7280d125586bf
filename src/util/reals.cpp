// Works on the bits of the double. Going through float would round twice, which can give another result.
#include "util/reals.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace cukiln {
namespace {

int mantissa_bits_of(DType dtype) { return dtype == DType::float16 ? kHalfMantissaBits : kBfloat16MantissaBits; }

}  // namespace

std::optional<std::uint16_t> narrow_real(double value, int mantissa_bits) {
  constexpr int kWideMantissa = 52;
  constexpr int kWideBias = 1023;
  const auto wide = std::bit_cast<std::uint64_t>(value);
  const std::uint64_t sign = (wide >> 63) << 15;
  const std::uint64_t fraction = wide & ((std::uint64_t{1} << kWideMantissa) - 1);
  const int exponent = static_cast<int>((wide >> kWideMantissa) & 0x7ffU) - kWideBias;

  constexpr std::uint64_t kNan = 0x7fff;
  const std::uint64_t infinity = (kNan >> mantissa_bits) << mantissa_bits;
  const bool is_finite = exponent <= kWideBias;
  if (!is_finite) return sign | (fraction == 0 ? infinity : kNan);

  // Below the least normal exponent, more of the significand is shifted out.
  const int exponent_bits = 15 - mantissa_bits;
  const int least_exponent = 2 - (1 << (exponent_bits - 1));
  const int shift = kWideMantissa - mantissa_bits + std::max(least_exponent - exponent, 0);
  if (shift > kWideMantissa + 1) return sign;

  // Adding just under half rounds to the nearest; adding the lowest bit that is kept then sends a tie to even.
  const std::uint64_t significand = fraction | (std::uint64_t{1} << kWideMantissa);
  const std::uint64_t just_under_half = (std::uint64_t{1} << (shift - 1)) - 1;
  const std::uint64_t lowest_kept_bit = (significand >> shift) & 1;
  const std::uint64_t rounded = (significand + just_under_half + lowest_kept_bit) >> shift;

  // The leading bit, and any carry from the rounding, add to the exponent.
  const auto exponent_field = static_cast<std::uint64_t>(std::max(exponent - least_exponent, 0));
  const std::uint64_t magnitude = (exponent_field << mantissa_bits) + rounded;
  if (magnitude >= infinity) return std::nullopt;
  return sign | magnitude;
}

double widen_real(std::uint16_t bits, int mantissa_bits) {
  const int most_exponent_field = 0x7fff >> mantissa_bits;
  const int exponent_field = (bits & 0x7fff) >> mantissa_bits;
  const int fraction = bits & ((1 << mantissa_bits) - 1);
  const double sign = (bits >> 15) == 0 ? 1 : -1;
  if (exponent_field == most_exponent_field)
    return fraction == 0 ? sign * std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  // A subnormal number has no leading bit, and the exponent of the least normal one.
  const int significand = exponent_field == 0 ? fraction : fraction + (1 << mantissa_bits);
  return sign * std::ldexp(significand, std::max(exponent_field, 1) - (most_exponent_field / 2) - mantissa_bits);
}

double load_real(DType dtype, const std::byte* place) {
  const auto load = [&](auto loaded) {
    std::memcpy(&loaded, place, sizeof loaded);
    return loaded;
  };
  if (dtype == DType::float64) return load(double{});
  if (dtype == DType::float32) return load(float{});
  return widen_real(load(std::uint16_t{}), mantissa_bits_of(dtype));
}

bool store_real(DType dtype, double value, std::byte* place) {
  const auto store = [&](auto stored) { std::memcpy(place, &stored, sizeof stored); };
  if (dtype == DType::float64) {
    store(value);
    return true;
  }
  if (dtype == DType::float32) {
    store(static_cast<float>(value));
    return std::isinf(static_cast<float>(value)) == std::isinf(value);
  }
  const auto bits = narrow_real(value, mantissa_bits_of(dtype));
  store(bits ? *bits
             : narrow_real(value * std::numeric_limits<double>::infinity(), mantissa_bits_of(dtype)).value_or(0));
  return bits.has_value();
}

}  // namespace cukiln
