#include "driver/signature.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <cukiln/error.hpp>
#include <limits>
#include <utility>

#include "driver/mismatch.hpp"
#include "driver/scalar.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Kind = Argument::Kind;

constexpr std::uint32_t bit(DType dtype) { return 1U << static_cast<unsigned>(dtype); }

std::uint32_t accepted_dtypes(const Parameter& parameter) {
  if (parameter.kind == Parameter::Kind::byte_pointer) return ~0U;
  if (parameter.kind == Parameter::Kind::address_pointer) return bit(DType::int64) | bit(DType::uint64);
  std::uint32_t dtypes = bit(parameter.dtype);
  // Raw storage: bytes for a struct, and masks and 8-bit floats for bytes.
  if (parameter.dtype == DType::other) dtypes |= bit(DType::uint8);
  if (parameter.dtype == DType::uint8)
    dtypes |= bit(DType::boolean) | bit(DType::float8_e4m3fn) | bit(DType::float8_e5m2);
  // cuComplex is a float2.
  if (parameter.dtype == DType::float32 && parameter.pointee_size == 8) dtypes |= bit(DType::complex64);
  if (parameter.dtype == DType::float64 && parameter.pointee_size == 16) dtypes |= bit(DType::complex128);
  return dtypes;
}

template <class T>
std::span<const T> items_of(const Argument& argument) {
  return {static_cast<const T*>(argument.data), argument.size};
}

template <class T>
void store(std::byte* place, T value) {
  std::memcpy(place, &value, sizeof value);
}

[[gnu::always_inline]] inline bool fits_pointer(const Slot& slot, const Argument& argument, int device) {
  if (argument.kind != Kind::tensor && argument.kind != Kind::address) return argument.kind == Kind::null;
  const bool is_untyped = argument.reinterpret || (argument.kind == Kind::address && argument.dtype == DType::other);
  return (argument.device == device || argument.device == kAnyDevice) && argument.contiguous &&
         (argument.bits & slot.misalignment) == 0 && ((slot.dtypes & bit(argument.dtype)) != 0 || is_untyped) &&
         (!argument.read_only || slot.parameter->pointee_const);
}

[[gnu::always_inline]] inline bool fits_integer(const Slot& slot, const Argument& argument) {
  if (argument.kind == Kind::signed_integer && static_cast<std::int64_t>(argument.bits) < 0) {
    return static_cast<std::int64_t>(argument.bits) >= slot.lowest;
  }
  const bool is_integer = argument.kind == Kind::signed_integer || argument.kind == Kind::unsigned_integer ||
                          argument.kind == Kind::boolean;
  return is_integer && argument.bits <= slot.highest;
}

bool store_real(const Slot& slot, const Argument& argument, std::byte* place) {
  const DType dtype = slot.parameter->dtype;
  double value = argument.real;
  if (argument.kind == Kind::signed_integer) {
    value = static_cast<double>(static_cast<std::int64_t>(argument.bits));
  } else if (argument.kind == Kind::unsigned_integer || argument.kind == Kind::boolean) {
    value = static_cast<double>(argument.bits);
  } else if (argument.kind == Kind::bytes && argument.dtype == dtype) {
    std::memcpy(place, argument.data, slot.parameter->size);
    return true;
  } else if (argument.kind != Kind::real) {
    return false;
  }
  if (dtype == DType::float64) {
    store(place, value);
    return true;
  }
  if (dtype == DType::float32) {
    store(place, static_cast<float>(value));
    return std::isinf(static_cast<float>(value)) == std::isinf(value);
  }
  const auto bits = narrow_real(value, dtype == DType::float16 ? 10 : 7);
  store(place, bits.value_or(0));
  return bits.has_value();
}

// Fills struct parameters. On the way out of a failure, each level puts its own name in front of the path.
class Packer {
 public:
  explicit Packer(int device) : device_(device) {}

  void put(const Slot& slot, const Argument& argument, std::byte* place) const {
    if (slot.is_pointer ? fits_pointer(slot, argument, device_) : slot.highest != 0 && fits_integer(slot, argument)) {
      std::memcpy(place, &argument.bits, slot.parameter->size);
    } else if (slot.kind == Parameter::Kind::structure) {
      put_struct(slot, argument, place);
    } else if (slot.is_pointer || slot.highest != 0 || !store_real(slot, argument, place)) {
      throw Mismatch(slot, argument, device_);
    }
  }

 private:
  void put_struct(const Slot& slot, const Argument& argument, std::byte* place) const {
    if (argument.kind == Kind::bytes && argument.size == slot.parameter->size &&
        (argument.device == device_ || argument.device == kAnyDevice)) {
      std::memcpy(place, argument.data, argument.size);
      return;
    }
    std::memset(place, 0, slot.parameter->size);
    if (argument.kind == Kind::fields) {
      for (const Field& field : items_of<Field>(argument)) put_field(member(slot, field.name), field.value, place);
    } else if (argument.kind == Kind::elements && argument.size == slot.fields.size() &&
               is_fully_known(*slot.parameter)) {
      for (std::size_t i = 0; i < argument.size; ++i) put_field(slot.fields[i], items_of<Argument>(argument)[i], place);
    } else if (argument.kind == Kind::tensor && is_accessor(*slot.parameter)) {
      put_accessor(slot, argument, place);
    } else {
      throw Mismatch(slot, argument, device_);
    }
  }

  static const Slot& member(const Slot& slot, std::string_view name) {
    for (const Slot& field : slot.fields) {
      if (field.parameter->name == name) return field;
    }
    throw Mismatch::no_field(slot, name);
  }

  void put_field(const Slot& field, const Argument& argument, std::byte* base) const {
    const Parameter& parameter = *field.parameter;
    try {
      if (parameter.count == 0) return put(field, argument, base + parameter.offset);
      if (argument.kind != Kind::elements || argument.size > parameter.count)
        throw Mismatch::not_array(field, argument);
      for (std::size_t i = 0; i < argument.size; ++i) put_element(field, i, items_of<Argument>(argument)[i], base);
    } catch (Mismatch& mismatch) {
      mismatch.path.insert(0, "." + parameter.name);
      throw;
    }
  }

  void put_element(const Slot& field, std::size_t index, const Argument& argument, std::byte* base) const {
    try {
      put(field, argument, base + field.parameter->offset + (index * field.parameter->size));
    } catch (Mismatch& mismatch) {
      mismatch.path.insert(0, fmt::format("[{}]", index));
      throw;
    }
  }

  // PyTorch's packed accessors carry their strides, so any layout is right.
  void put_accessor(const Slot& slot, const Argument& argument, std::byte* place) const {
    const Tensor& tensor = *argument.tensor;
    if (tensor.shape.size() != slot.fields[1].parameter->count) throw Mismatch(slot, argument, device_);
    put(slot.fields[0], pointer(argument, {.strided = true}), place + slot.fields[0].parameter->offset);
    for (std::size_t i = 0; i < tensor.shape.size(); ++i) {
      put_element(slot.fields[1], i, tensor.shape[i], place);
      put_element(slot.fields[2], i, tensor.stride(i), place);
    }
    if (!fits_integer(slot.fields[1], tensor.numel())) throw Mismatch(slot.fields[1], tensor.numel(), device_);
  }

  int device_;
};

}  // namespace

Slot::Slot(const Parameter& declared)
    : parameter(&declared),
      kind(declared.kind),
      is_pointer(kind != Parameter::Kind::scalar && kind != Parameter::Kind::structure),
      fields(declared.fields.begin(), declared.fields.end()) {
  if (is_pointer) {
    dtypes = accepted_dtypes(declared);
    misalignment = std::max(declared.pointee_alignment, 1U) - 1;
  } else if (kind == Parameter::Kind::scalar && declared.dtype <= DType::uint64) {
    const bool is_signed = declared.dtype >= DType::int8 && declared.dtype <= DType::int64;
    highest =
        declared.dtype == DType::boolean ? 1 : ~std::uint64_t{0} >> (64 - (8 * declared.size) + (is_signed ? 1 : 0));
    lowest = is_signed ? -static_cast<std::int64_t>(highest) - 1 : 0;
  }
}

Signature::Signature(const std::vector<Parameter>& parameters, std::string label)
    : slots_(parameters.begin(), parameters.end()), label_(std::move(label)) {
  for (Slot& slot : slots_)
    slot.position = std::exchange(buffer_bytes_, buffer_bytes_ + ((slot.parameter->size + 7) / 8 * 8));
}

void Signature::pack(std::span<const Argument> arguments, int device, std::byte* buffer, void** addresses) const {
  if (arguments.size() != slots_.size()) [[unlikely]]
    throw ArgumentError(wrong_count_text(label_, slots_, arguments.size()));
  std::size_t i = 0;
  try {
    for (; i < slots_.size(); ++i) {
      const Slot& slot = slots_[i];
      const Argument& argument = arguments[i];
      // The host is little-endian, so the low bytes of `bits` are the value at any width.
      if (slot.is_pointer ? fits_pointer(slot, argument, device) : slot.highest != 0 && fits_integer(slot, argument))
          [[likely]] {
        addresses[i] = const_cast<std::uint64_t*>(&argument.bits);
      } else {
        Packer(device).put(slot, argument, buffer + slot.position);
        addresses[i] = buffer + slot.position;
      }
    }
  } catch (const Mismatch& mismatch) {
    throw ArgumentError(mismatch.text(label_, i, *slots_[i].parameter));
  }
}

int device_of_tensors(std::span<const Argument> arguments) {
  for (const Argument& argument : arguments) {
    int device = argument.device;
    if (argument.kind == Kind::elements) device = device_of_tensors(items_of<Argument>(argument));
    if (argument.kind == Kind::fields) {
      for (const Field& field : items_of<Field>(argument)) {
        if (device < 0) device = device_of_tensors({&field.value, 1});
      }
    }
    if (device >= 0) return device;
  }
  return kAnyDevice;
}

}  // namespace cukiln
