// The parts of packing that a launch with only tensors and integers does not reach.
#include "driver/signature.hpp"

#include <cukiln/error.hpp>
#include <utility>

#include "driver/mismatch.hpp"
#include "driver/packer.hpp"

namespace cukiln {
namespace {

using Kind = Argument::Kind;

int device_of_argument(const Argument& argument) {
  if (argument.kind == Kind::elements) return device_of_tensors(items_of<Argument>(argument));
  if (argument.kind != Kind::fields) return argument.device;
  for (const Field& field : items_of<Field>(argument)) {
    if (const int device = device_of_argument(field.value); device >= 0) return device;
  }
  return kAnyDevice;
}

}  // namespace

Signature::Signature(const std::vector<Parameter>& parameters, std::string label)
    : count_(parameters.size()), slots_(parameters.begin(), parameters.end()), label_(std::move(label)) {
  constexpr std::size_t kAlignment = 8;
  for (std::size_t i = 0; i < count_; ++i) {
    slots_[i].position = static_cast<std::uint32_t>(buffer_bytes_);
    buffer_bytes_ += (parameters[i].size + kAlignment - 1) / kAlignment * kAlignment;
    if (parameters[i].is_written) written_.push_back(i);
  }
}

void Signature::refuse_count(std::size_t given) const { throw ArgumentError(wrong_count_text(label_, slots_, given)); }

void* Signature::pack_in_buffer(std::size_t index, const Argument& argument, int device, std::byte* buffer) const {
  const Slot& slot = slots_[index];
  try {
    pack_value(slot, argument, device, buffer + slot.position);
  } catch (const Mismatch& mismatch) {
    throw ArgumentError(mismatch.text(label_, index, *slot.parameter));
  }
  return buffer + slot.position;
}

void Signature::report_writes_in_struct(const Slot& slot, const Argument& argument) {
  if (argument.kind == Kind::fields) {
    for (const Field& field : items_of<Field>(argument)) report_writes_in_field(slot.field(field.name), field.value);
  } else if (argument.kind == Kind::elements) {
    const std::span<const Argument> members = members_in(*slot.parameter, argument);
    for (std::size_t i = 0; i < members.size(); ++i) report_writes_in_field(slot.fields[i], members[i]);
  }
}

void Signature::report_writes_in_field(const Slot& field, const Argument& argument) {
  if (!field.parameter->is_written) return;
  if (field.parameter->count == 0) return report_write(field, argument);
  for (const Argument& element : items_of<Argument>(argument)) report_write(field, element);
}

int device_of_tensors(std::span<const Argument> arguments) {
  for (const Argument& argument : arguments) {
    if (const int device = device_of_argument(argument); device >= 0) return device;
  }
  return kAnyDevice;
}

}  // namespace cukiln
