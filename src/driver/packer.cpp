// A struct can be given in five ways: as its bytes, as a record whose layout is compared with the struct's, by the
// names of its fields, by their order, or as a tensor for one of PyTorch's accessors. Fields are checked as arguments
// are, to any depth. When one does not fit, each level that the `Mismatch` passes adds its name to the path in the
// message.
#include "driver/packer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "driver/mismatch.hpp"
#include "driver/record.hpp"
#include "driver/wide_numbers.hpp"
#include "model/parameter.hpp"
#include "util/reals.hpp"

namespace cukiln {
namespace {

using Kind = Argument::Kind;

// Returns false for an argument that is not a number, and for a finite one that would become infinite.
bool store_number(const Parameter& parameter, const Argument& argument, std::byte* place) {
  if (argument.kind == Kind::bytes && argument.dtype == parameter.dtype) {
    std::memcpy(place, argument.data, parameter.size);
    return true;
  }
  const std::optional<double> value = real_value(argument);
  return value && store_real(parameter.dtype, *value, place);
}

bool is_array_of_records(const Argument& argument) {
  return argument.kind == Kind::tensor && argument.tensor->record != nullptr && !argument.reinterpret;
}

// Whether the known fields of a struct follow each other with only padding between, so that they can go by position.
bool is_fully_known(const Parameter& parameter) {
  std::uint64_t end = 0;
  for (const Parameter& field : parameter.fields) {
    if (field.offset < end || field.offset - end >= std::max(field.alignment, 1U)) return false;
    end = end_of(field);
  }
  return parameter.size - end < std::max(parameter.alignment, 1U);
}

class Packer {
 public:
  explicit Packer(int device) : device_(device) {}

  void put(const Slot& slot, const Argument& argument, std::byte* place) const {
    const Parameter& parameter = *slot.parameter;
    if (slot.takes_bits(argument, device_)) {
      std::memcpy(place, &argument.bits, parameter.size);
      return;
    }
    if (parameter.kind == Parameter::Kind::structure) return put_struct(slot, argument, place);
    if (parameter.kind == Parameter::Kind::pointer && is_array_of_records(argument))
      return put_records(slot, argument, place);
    const bool is_real = !slot.is_pointer && !slot.is_integer;
    if (!is_real || !store_number(parameter, argument, place)) throw Mismatch(slot, argument, device_);
  }

 private:
  void put_struct(const Slot& slot, const Argument& argument, std::byte* place) const {
    const Parameter& parameter = *slot.parameter;
    if (argument.kind == Kind::bytes && argument.size == parameter.size && may_be_on(argument, device_)) {
      std::memcpy(place, argument.data, argument.size);
      return;
    }
    if (argument.kind == Kind::record) return put_record(slot, *static_cast<const Record*>(argument.data), place);
    if (holds_complex(parameter) && store_complex(parameter, argument, place)) return;
    if (is_int128(parameter) && store_int128(parameter, argument, place)) return;
    const bool is_by_members = argument.kind == Kind::fields || argument.kind == Kind::elements;
    if (is_by_members && parameter.has_hidden_defaults) throw Mismatch::hidden_defaults(slot);

    std::memset(place, 0, parameter.size);
    if (argument.kind == Kind::fields) return put_by_name(slot, items_of<Field>(argument), place);
    if (argument.kind == Kind::elements && is_fully_known(parameter)) {
      const std::span<const Argument> members = members_in(parameter, argument);
      if (members.size() == slot.fields.size()) return put_by_position(slot, members, place);
    }
    if (argument.kind == Kind::tensor && is_accessor(parameter)) return put_accessor(slot, argument, place);
    throw Mismatch(slot, argument, device_);
  }

  void put_by_name(const Slot& slot, std::span<const Field> given, std::byte* place) const {
    for (const Field& field : given) put_field(slot.field(field.name), field.value, place);
    check_omissions(slot, given);
  }

  void put_by_position(const Slot& slot, std::span<const Argument> given, std::byte* place) const {
    for (std::size_t i = 0; i < given.size(); ++i) put_field(slot.fields[i], given[i], place);
  }

  static void put_record(const Slot& slot, const Record& record, std::byte* place) {
    std::string problem = record_problem(*record.layout, slot.parameter->size, slot.parameter->fields);
    if (!problem.empty()) throw Mismatch(slot, "got a record that " + problem);
    std::memcpy(place, record.data, slot.parameter->size);
  }

  void put_records(const Slot& slot, const Argument& argument, std::byte* place) const {
    const Parameter& parameter = *slot.parameter;
    // A pointer to numbers has no fields to compare, and neither has one to a struct whose members are not known.
    if (parameter.dtype != DType::other && parameter.pointee_fields.empty()) throw Mismatch(slot, argument, device_);
    std::string problem = record_problem(*argument.tensor->record, parameter.pointee_size, parameter.pointee_fields);
    if (!problem.empty()) throw Mismatch(slot, "got an array of records, each of which " + problem);
    put(slot, pointer(argument, {.reinterpret = true}), place);
  }

  // A member of a union that was given stands for the others.
  static void check_omissions(const Slot& slot, std::span<const Field> given) {
    for (const Parameter& field : slot.parameter->fields) {
      if (!field.is_required) continue;
      const auto fills_it = [&](const Field& other) {
        return other.name == field.name || overlap(*slot.field(other.name).parameter, field);
      };
      if (std::ranges::none_of(given, fills_it)) throw Mismatch::omitted(slot, field);
    }
  }

  void put_field(const Slot& field, const Argument& argument, std::byte* base) const {
    const Parameter& parameter = *field.parameter;
    try {
      if (parameter.count == 0) return put(field, argument, base + parameter.offset);
      const std::size_t fewest = parameter.is_required ? parameter.count : 0;
      if (argument.kind != Kind::elements || argument.size > parameter.count || argument.size < fewest)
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
    const Slot& data = slot.fields[0];
    const Slot& sizes = slot.fields[1];
    const Slot& strides = slot.fields[2];
    if (tensor.shape.size() != sizes.parameter->count) throw Mismatch(slot, argument, device_);
    put(data, pointer(argument, {.strided = true}), place + data.parameter->offset);
    for (std::size_t i = 0; i < tensor.shape.size(); ++i) {
      put_element(sizes, i, tensor.shape[i], place);
      put_element(strides, i, tensor.stride(i), place);
    }
    // The kernel computes offsets in the type of the sizes.
    if (!sizes.takes_integer(tensor.numel())) throw Mismatch(sizes, tensor.numel(), device_);
  }

  int device_;
};

}  // namespace

void pack_value(const Slot& slot, const Argument& argument, int device, std::byte* place) {
  Packer(device).put(slot, argument, place);
}

std::span<const Argument> members_in(const Parameter& parameter, const Argument& list) {
  const std::span<const Argument> items = items_of<Argument>(list);
  const bool is_array_like = parameter.fields.size() == 1 && parameter.fields[0].count > 0;
  if (!is_array_like || items.size() != parameter.fields[0].count) return items;
  // A list of one list is the struct's one member, as for any other struct.
  const bool is_list_of_members = items.size() == 1 && items[0].kind == Kind::elements;
  return is_list_of_members ? items : std::span(&list, 1);
}

bool is_accessor(const Parameter& parameter) {
  if (parameter.fields.size() != 3) return false;
  const Parameter& data = parameter.fields[0];
  const Parameter& sizes = parameter.fields[1];
  const Parameter& strides = parameter.fields[2];
  const bool has_the_names = data.name == "data_" && sizes.name == "sizes_" && strides.name == "strides_";
  return has_the_names && data.count == 0 && sizes.count > 0 && sizes.count == strides.count;
}

}  // namespace cukiln
