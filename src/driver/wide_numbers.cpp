// The host and the GPU are both little-endian, so each value is stored as the host has it.
#include "driver/wide_numbers.hpp"

#include <cstring>

#include "util/reals.hpp"

namespace cukiln {
namespace {

using Kind = Argument::Kind;
__extension__ using Magnitude = unsigned __int128;

Magnitude magnitude_of(const WideInteger& number) { return (Magnitude{number.high} << 64) | number.low; }

std::optional<WideInteger> integer_value(const Argument& argument) {
  if (argument.kind == Kind::wide_integer) return *static_cast<const WideInteger*>(argument.data);
  if (argument.kind == Kind::signed_integer && static_cast<std::int64_t>(argument.bits) < 0)
    return WideInteger{.is_negative = true, .low = -argument.bits};
  if (argument.kind == Kind::signed_integer || argument.kind == Kind::unsigned_integer ||
      argument.kind == Kind::boolean)
    return WideInteger{.low = argument.bits};
  return std::nullopt;
}

bool is_complex_dtype(DType dtype) { return dtype >= DType::complex64 && dtype <= DType::complex32; }

// A vector of two may be meant as a point, so a lone real number does not fill one.
std::optional<ComplexNumber> complex_value(const Parameter& parameter, const Argument& argument) {
  if (argument.kind == Kind::complex) return *static_cast<const ComplexNumber*>(argument.data);
  const std::optional<double> real = real_value(argument);
  if (!real || !is_complex_dtype(parameter.dtype)) return std::nullopt;
  return ComplexNumber{.real = *real};
}

}  // namespace

bool holds_complex(const Parameter& parameter) {
  if (parameter.kind != Parameter::Kind::structure) return false;
  const bool is_of_reals = parameter.dtype == DType::float32 || parameter.dtype == DType::float64;
  return is_complex_dtype(parameter.dtype) || (is_of_reals && parameter.size == 2 * dtype_size(parameter.dtype));
}

bool is_int128(const Parameter& parameter) {
  return parameter.type == "__int128" || parameter.type == "unsigned __int128";
}

std::optional<double> real_value(const Argument& argument) {
  if (argument.kind == Kind::real) return argument.real;
  const std::optional<WideInteger> integer = integer_value(argument);
  if (!integer) return std::nullopt;
  const auto magnitude = static_cast<double>(magnitude_of(*integer));
  return integer->is_negative ? -magnitude : magnitude;
}

bool store_complex(const Parameter& parameter, const Argument& argument, std::byte* place) {
  const std::optional<ComplexNumber> number = complex_value(parameter, argument);
  if (!number) return false;
  const std::size_t part_bytes = parameter.size / 2;
  const DType part = part_bytes == 8 ? DType::float64 : (part_bytes == 4 ? DType::float32 : DType::float16);
  return store_real(part, number->real, place) && store_real(part, number->imaginary, place + part_bytes);
}

bool store_int128(const Parameter& parameter, const Argument& argument, std::byte* place) {
  const std::optional<WideInteger> number = integer_value(argument);
  if (!number) return false;
  const Magnitude magnitude = magnitude_of(*number);
  const Magnitude bits = number->is_negative ? -magnitude : magnitude;
  std::memcpy(place, &bits, sizeof bits);
  const bool is_negative = number->is_negative && magnitude != 0;
  if (parameter.type.starts_with("unsigned")) return !is_negative;
  const bool has_sign_bit = (bits >> 127) != 0;
  return has_sign_bit == is_negative;
}

}  // namespace cukiln
