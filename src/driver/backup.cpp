// Finds the written memory from what the compiled code stores through, and copies each region once, on the device.
#include "driver/backup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <tuple>

#include "driver/packer.hpp"

namespace cukiln {

Backup::~Backup() {
  for (const auto& [region, copy] : copies_) {
    if (copy != 0) std::ignore = region.restore(copy, stream_);
  }
  driver().cuStreamSynchronize(stream_);
  for (const auto& [region, copy] : copies_) {
    if (copy != 0) driver().cuMemFree(copy);
  }
}

// Adds the regions that the kernel may write through one argument, which has been checked against its parameter.
void Backup::note(const Parameter& parameter, const Argument& argument, const std::string& kernel) {
  using Kind = Argument::Kind;
  if (!parameter.is_written || argument.kind == Kind::null) return;
  if (argument.kind == Kind::fields) {
    for (const Field& field : items_of<Field>(argument)) {
      note(*std::ranges::find(parameter.fields, field.name, &Parameter::name), field.value, kernel);
    }
  } else if (argument.kind == Kind::elements) {
    Parameter element = parameter;
    element.count = 0;
    const auto items = parameter.count > 0 ? items_of<Argument>(argument) : members_in(parameter, argument);
    for (std::size_t i = 0; i < items.size(); ++i)
      note(parameter.count > 0 ? element : parameter.fields[i], items[i], kernel);
  } else if (argument.tensor != nullptr && argument.tensor->dtype != DType::other) {
    copies_.try_emplace(Region(*argument.tensor));
  } else {
    throw ArgumentError(
        fmt::format("cannot autotune {}: it writes through `{} {}` to memory of a size that is not known, and which "
                    "could not be put back after a trial. Pass a tensor, or a struct by its fields",
                    kernel, parameter.type, parameter.name));
  }
}

void Backup::add_written(const KernelRecord& record, std::span<const Argument> arguments) {
  if (!record.has_known_writes) {
    throw ArgumentError(
        fmt::format("cannot autotune {}: it may write through a pointer that is not one of its arguments, such as one "
                    "that it reads from memory, a private member or an integer. What a trial wrote there could not be "
                    "put back. Pass each tensor that it writes as a pointer parameter, or as a public member of a "
                    "struct parameter, or list what to put back in `restore`",
                    record.name));
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) note(record.parameters[i], arguments[i], record.name);
}

void Backup::add_parameter(const KernelRecord& record, std::span<const Argument> arguments, const std::string& name) {
  const auto found = std::ranges::find(record.parameters, name, &Parameter::name);
  if (found == record.parameters.end())
    throw ArgumentError(fmt::format("`restore` names `{}`, and {} has no such parameter", name, record.name));
  const Argument& argument = arguments[static_cast<std::size_t>(found - record.parameters.begin())];
  // The caller may know of a write that the compiled code does not show.
  if (argument.tensor != nullptr) return add_tensor(*argument.tensor);
  note(*found, argument, record.name);
}

void Backup::add_tensor(const Tensor& tensor) {
  if (tensor.dtype == DType::other || tensor.device == kHost)
    throw ArgumentError("`restore` takes tensors on the GPU, of a dtype that cukiln has a name for");
  copies_.try_emplace(Region(tensor));
}

void Backup::add_variables(const Function& function) {
  for (const VariableUse& use : function.record().variables) {
    if (!use.written) continue;
    const Module::Storage storage = function.module().variable(use.symbol);
    copies_.try_emplace(Region(storage.address, storage.bytes));
  }
}

bool Backup::save() {
  for (auto& [region, copy] : copies_) {
    if (region.bytes() == 0) continue;
    CUdeviceptr room = 0;
    if (driver().cuMemAlloc(&room, region.bytes()) != CUDA_SUCCESS) return false;
    const CUresult result = region.save(room, stream_);
    // A copy that was never filled must not be put back.
    if (result != CUDA_SUCCESS) driver().cuMemFree(room);
    check(result, "save what a kernel writes");
    copy = room;
  }
  return true;
}

void Backup::restore() const {
  for (const auto& [region, copy] : copies_) {
    if (copy != 0) check(region.restore(copy, stream_), "put back what a kernel wrote");
  }
}

}  // namespace cukiln
