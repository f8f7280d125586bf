// The checks of a launch only say that an argument does not fit. This file goes over them again to say why.
#include "driver/mismatch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "driver/packer.hpp"
#include "driver/wide_numbers.hpp"
#include "model/parameter.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Kind = Argument::Kind;

std::string describe(const Argument& argument) {
  switch (argument.kind) {
    case Kind::null:
      return "a null pointer";
    case Kind::boolean:
      return argument.bits != 0 ? "true" : "false";
    case Kind::signed_integer:
      return fmt::format("{}", static_cast<std::int64_t>(argument.bits));
    case Kind::unsigned_integer:
      return fmt::format("{}", argument.bits);
    case Kind::real:
      return fmt::format("{} {}", argument.dtype == DType::int64 ? "the integer" : "the float", argument.real);
    case Kind::address:
      return argument.dtype == DType::other ? "an address" : fmt::format("a pointer to {}", dtype_name(argument.dtype));
    case Kind::complex:
      return fmt::format("the complex number {}{:+}i", static_cast<const ComplexNumber*>(argument.data)->real,
                         static_cast<const ComplexNumber*>(argument.data)->imaginary);
    case Kind::wide_integer:
      return fmt::format("the integer {}", real_value(argument).value_or(0));
    case Kind::record:
      return "a record";
    case Kind::tensor:
      if (argument.tensor->record != nullptr) return "an array of records";
      return argument.dtype == DType::other ? "a tensor of a dtype that cukiln has no name for"
                                            : fmt::format("a tensor of {}", dtype_name(argument.dtype));
    case Kind::bytes:
      return fmt::format("a struct of {} bytes", argument.size);
    case Kind::fields:
      return "the fields of a struct";
    case Kind::elements:
      return fmt::format("a list of {}", argument.size);
    case Kind::unsupported:
      return static_cast<const char*>(argument.data);
  }
  return {};
}

std::string other_device(const Argument& argument, int device) {
  return fmt::format("got a tensor on cuda:{}, and the launch is on cuda:{}", argument.device, device);
}

// The dtype to name in a message, of all that a pointer takes.
DType usual_dtype(const Parameter& pointer) {
  if (pointer.kind == Parameter::Kind::address_pointer) return DType::int64;
  return pointer.dtype == DType::other ? DType::uint8 : pointer.dtype;
}

std::string pointer_reason(const Slot& slot, const Argument& argument, int device) {
  const Parameter& parameter = *slot.parameter;
  const bool is_pointer = is_tensor_or_address(argument);
  if (parameter.is_reference && argument.device != kHost && (!is_pointer || argument.bits == 0)) {
    return fmt::format("is a reference, and so takes a tensor that holds the value on the GPU, and got {}",
                       is_pointer ? "a null pointer" : describe(argument));
  }
  if (argument.device == kHost) return "takes a tensor on a GPU or in pinned memory, and got one on the CPU";
  if (!is_pointer) {
    return fmt::format("takes a tensor, and got {}{}", describe(argument),
                       is_integer(argument) ? "; pass a raw address as cukiln.pointer(address)" : "");
  }
  if (!may_be_on(argument, device)) return other_device(argument, device);
  if (!slot.takes_dtype_of(argument)) {
    return fmt::format(
        "takes a tensor of {}, and got {}; convert it, or pass its bytes as cukiln.pointer(x, reinterpret=True)",
        dtype_name(usual_dtype(parameter)), describe(argument));
  }
  if (!argument.contiguous) {
    return "got a tensor that is not contiguous; make it so, or pass cukiln.pointer(x, strided=True) if the kernel "
           "knows its strides";
  }
  if (argument.read_only && !parameter.pointee_const)
    return "may be written, and got a read-only array; declare it const, or pass a copy";
  return fmt::format("must be aligned to {} bytes, and got the address {:#x}", parameter.pointee_alignment,
                     argument.bits);
}

std::string scalar_reason(const Slot& slot, const Argument& argument) {
  const bool is_huge_integer =
      argument.kind == Kind::wide_integer || (argument.kind == Kind::real && argument.dtype == DType::int64);
  if (slot.parameter->dtype == DType::boolean) return fmt::format("takes a bool, and got {}", describe(argument));
  if (slot.is_integer && (is_integer(argument) || is_huge_integer))
    return fmt::format("takes {} to {}, and got {}", slot.lowest, slot.highest, describe(argument));
  if (slot.is_integer) return fmt::format("takes an integer, and got {}", describe(argument));
  if (real_value(argument)) return fmt::format("is too narrow for {}", describe(argument));
  return fmt::format("takes a {}number, and got {}", argument.kind == Kind::complex ? "real " : "", describe(argument));
}

std::vector<std::string> field_names(const Parameter& parameter) {
  std::vector<std::string> names;
  for (const Parameter& field : parameter.fields) names.push_back(field.name);
  return names;
}

std::string reason_for(const Slot& slot, const Argument& argument, int device) {
  const Parameter& parameter = *slot.parameter;
  if (slot.is_pointer) return pointer_reason(slot, argument, device);
  if (parameter.kind == Parameter::Kind::scalar) return scalar_reason(slot, argument);
  if (argument.device >= 0 && argument.device != device) return other_device(argument, device);
  if (is_int128(parameter)) return fmt::format("takes an integer in its range, and got {}", describe(argument));
  if (holds_complex(parameter) && argument.kind == Kind::complex)
    return fmt::format("is too narrow for {}", describe(argument));
  if (parameter.fields.size() == 1 && parameter.fields[0].count > 0 && argument.kind == Kind::elements)
    return fmt::format("takes a list of {}, and got {}", parameter.fields[0].count, describe(argument));
  if (is_accessor(parameter)) {
    return fmt::format(
        "takes a tensor of {} dimensions, and got {}", parameter.fields[1].count,
        argument.kind == Kind::tensor ? fmt::format("one of {}", argument.tensor->shape.size()) : describe(argument));
  }
  return fmt::format("takes a struct of {} bytes{}, and got {}", parameter.size,
                     parameter.fields.empty() ? "" : " or its fields (" + list_text(field_names(parameter)) + ")",
                     describe(argument));
}

std::string declaration(const Parameter& parameter) {
  return parameter.name.empty() ? parameter.type : parameter.type + " " + parameter.name;
}

}  // namespace

Mismatch::Mismatch(const Slot& slot, const Argument& argument, int device)
    : Mismatch(slot, reason_for(slot, argument, device)) {}

Mismatch Mismatch::no_field(const Slot& slot, std::string_view name) {
  const std::vector<std::string> names = field_names(*slot.parameter);
  const std::string hint = suggestion(name, std::vector<std::string_view>(names.begin(), names.end()));
  return {slot, fmt::format("has no public field `{}` that is not a bit field{} It has: {}", name,
                            hint.empty() ? "." : hint, names.empty() ? "none" : list_text(names, 100))};
}

Mismatch Mismatch::not_array(const Slot& slot, const Argument& argument) {
  const Parameter& field = *slot.parameter;
  if (!field.is_required)
    return {slot, fmt::format("takes a list of at most {}, and got {}", field.count, describe(argument))};
  return {slot, fmt::format("takes a list of all {}, since their defaults are not known to be zero, and got {}",
                            field.count, describe(argument))};
}

Mismatch Mismatch::omitted(const Slot& slot, const Parameter& field) {
  return {slot, fmt::format("needs a value for its field `{}`, whose default is not known to be zero", field.name)};
}

Mismatch Mismatch::hidden_defaults(const Slot& slot) {
  return {slot,
          fmt::format("cannot be filled by its fields, since its construction may set a member that cukiln cannot "
                      "reach, such as a private one, a reference or a bit field; pass its {} bytes",
                      slot.parameter->size)};
}

std::string Mismatch::text(const std::string& kernel, std::size_t index, const Parameter& parameter) const {
  std::string field;
  if (!path.empty()) field = fmt::format(", field `{}` ({}),", path.substr(path.starts_with('.') ? 1 : 0), type_);
  return fmt::format("{}: argument {} ({}){} {}", kernel, index + 1, declaration(parameter), field, reason_);
}

std::string wrong_count_text(const std::string& kernel, std::span<const Slot> slots, std::size_t given) {
  std::vector<std::string> declarations;
  for (const Slot& slot : slots) declarations.push_back(declaration(*slot.parameter));
  return fmt::format("{} takes {} argument{} ({}), and got {}", kernel, slots.size(), slots.size() == 1 ? "" : "s",
                     fmt::join(declarations, ", "), given);
}

}  // namespace cukiln
