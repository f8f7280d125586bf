#include "driver/backup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>

namespace cukiln {
namespace {

bool may_write(const Parameter& parameter) {
  if (parameter.kind == Parameter::Kind::structure) return std::ranges::any_of(parameter.fields, may_write);
  return parameter.kind != Parameter::Kind::scalar && !parameter.pointee_const;
}

// From the lowest element to the highest, with whatever lies between.
std::pair<CUdeviceptr, std::size_t> extent_of(const Tensor& tensor) {
  const auto size = static_cast<std::int64_t>(dtype_size(tensor.dtype));
  std::int64_t low = 0;
  std::int64_t high = 0;
  for (std::size_t i = 0; i < tensor.shape.size(); ++i)
    (tensor.stride(i) < 0 ? low : high) += tensor.stride(i) * (tensor.shape[i] - 1) * size;
  return {reinterpret_cast<CUdeviceptr>(tensor.data) + low, tensor.numel() == 0 ? 0 : high - low + size};
}

}  // namespace

Backup::~Backup() {
  for (const auto& [range, copy] : copies_) {
    if (copy != 0) driver().cuMemcpyDtoDAsync(range.first, copy, range.second, stream_);
  }
  driver().cuStreamSynchronize(stream_);
  for (const auto& [range, copy] : copies_) {
    if (copy != 0) driver().cuMemFree(copy);
  }
}

void Backup::note(const Parameter& parameter, const Argument& argument, const std::string& kernel) {
  using Kind = Argument::Kind;
  const bool is_tensor_map = argument.kind == Kind::bytes && argument.tensor != nullptr;
  if (argument.kind == Kind::null || (!may_write(parameter) && !is_tensor_map && argument.kind != Kind::fields)) return;
  if (argument.kind == Kind::fields) {
    for (const Field& field : std::span(static_cast<const Field*>(argument.data), argument.size)) {
      note(*std::ranges::find(parameter.fields, field.name, &Parameter::name), field.value, kernel);
    }
  } else if (argument.kind == Kind::elements) {
    Parameter element = parameter;
    element.count = 0;
    for (std::size_t i = 0; i < argument.size; ++i)
      note(parameter.count > 0 ? element : parameter.fields[i], static_cast<const Argument*>(argument.data)[i], kernel);
  } else if (argument.tensor != nullptr && argument.tensor->dtype != DType::other &&
             parameter.kind != Parameter::Kind::address_pointer) {
    copies_.try_emplace(extent_of(*argument.tensor));
  } else {
    throw ArgumentError(
        fmt::format("cannot autotune {}: it may write through `{} {}` to memory of a size that is not known, and so "
                    "could not be put back. "
                    "Pass a tensor, or a struct by its fields, or declare the pointer const",
                    kernel, parameter.type, parameter.name));
  }
}

bool Backup::cover(const Function& function, std::span<const Argument> arguments) {
  const KernelRecord& record = function.record();
  for (std::size_t i = 0; i < arguments.size(); ++i) note(record.parameters[i], arguments[i], record.name);
  for (const VariableUse& use : record.variables) {
    const Module::Storage storage = function.module().variable(use.symbol);
    if (use.written) copies_.try_emplace({storage.address, storage.bytes});
  }
  for (auto& [range, copy] : copies_) {
    if (copy != 0 || range.second == 0) continue;
    if (driver().cuMemAlloc(&copy, range.second) != CUDA_SUCCESS) return false;
    check(driver().cuMemcpyDtoDAsync(copy, range.first, range.second, stream_), "save what a kernel writes");
  }
  return true;
}

void Backup::restore() const {
  for (const auto& [range, copy] : copies_) {
    if (copy != 0)
      check(driver().cuMemcpyDtoDAsync(range.first, copy, range.second, stream_), "put back what a kernel wrote");
  }
}

}  // namespace cukiln
