// The host's view of a program's `__device__` and `__constant__` variables. Reading or writing one puts no kernel in a
// sharing set, so it never changes which launches are allowed.
#include <fmt/format.h>

#include <cukiln/error.hpp>
#include <set>

#include "driver/device.hpp"
#include "driver/memory.hpp"
#include "resolve/destination.hpp"
#include "resolve/resolve.hpp"
#include "runtime/state.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

std::vector<std::string> declared_and_requested_kernels(const ProgramState& program) {
  std::vector<std::string> names = program.recipe->group;
  const auto kernels = program.kernels.lock();
  for (const auto& item : *kernels) names.push_back(item.second.name);
  return names;
}

// An entry with a kernel that uses the variable. The kernels that count are those that were declared or asked for, and
// the plain ones: others may or may not be in the same batch.
EntryPtr find_entry_with(const ProgramState& program, const std::string& variable, int device) {
  if (const ModulePtr module = program.sharing_sets.module_with_variable(variable, device))
    return module->shared_entry();
  const Device& gpu = device_info(device);
  StoreSearch search(*program.recipe, destination_for(*program.recipe, gpu));
  const Consumer consumer{.gpu = gpu.name, .loaded = program.modules.entries_in_use(device)};
  std::set<std::string> seen;
  const auto uses_variable = [&](const KernelRecord& kernel) {
    for (const VariableUse& use : kernel.variables) seen.insert(use.name);
    return seen.contains(variable);
  };

  for (const std::string& name : declared_and_requested_kernels(program)) {
    EntryPtr entry = resolve(search, {.kernels = {name}}, consumer).entry;
    if (uses_variable(*entry->kernel(name))) return entry;
  }
  const EntryPtr plain = resolve(search, {}, consumer).entry;
  for (const std::string& name : plain->non_templates()) {
    // It is asked for by name, since it may have to be in a module with the program's group.
    if (uses_variable(*plain->kernel(name))) return resolve(search, {.kernels = {name}}, consumer).entry;
  }
  throw ArgumentError(
      fmt::format("no kernel of {} uses a variable `{}` that can change; they use {}. Name a template's instance with "
                  "`kernel` first",
                  program.recipe->name, variable, seen.empty() ? "none" : list_text({seen.begin(), seen.end()})));
}

// Calls `write` with the device's context current, once a module with the variable is in use.
void with_variable(ProgramState& program, const std::string& variable, int device, const std::function<void()>& write) {
  const EntryPtr entry = find_entry_with(program, variable, device);
  const KeyedLock changing = program.modules.lock_changes();
  const RelaxedCapture relaxed;
  const ContextGuard guard(device);
  program.modules.use(entry, device);
  write();
}

std::size_t bytes_to_copy(const Tensor& value, int device) {
  if (value.device == kHost)
    throw ArgumentError("a variable takes bytes or a tensor on the GPU, and got one on the CPU");
  if (value.device != kAnyDevice && value.device != device)
    throw ArgumentError(fmt::format("the value is on cuda:{}, and the variable on cuda:{}", value.device, device));
  if (!value.is_contiguous()) throw ArgumentError("a variable takes a tensor that is contiguous");
  const std::size_t item_bytes = value.record != nullptr ? value.record->size : dtype_size(value.dtype);
  if (item_bytes == 0) throw ArgumentError("a variable takes a tensor of a dtype that cukiln has a name for");
  return item_bytes * static_cast<std::size_t>(value.numel());
}

}  // namespace

std::string Program::read_variable(std::string_view variable, Stream stream, int device) const {
  device = checked_device(device);
  const EntryPtr entry = find_entry_with(*state_, std::string(variable), device);
  const KeyedLock changing = state_->modules.lock_changes();
  const RelaxedCapture relaxed;
  const ContextGuard guard(device);
  ModulePtr module = state_->sharing_sets.module_with_variable(variable, device);
  if (!module) module = state_->modules.use(entry, device);
  const Module::Storage storage = module->variable(*symbol_of_variable(module->entry(), variable));
  return copy_from_device(storage.address, storage.bytes, static_cast<CUstream>(stream));
}

void Program::write_variable(std::string_view variable, std::span<const std::byte> value, Stream stream, int device,
                             std::optional<std::size_t> offset) const {
  device = checked_device(device);
  const std::string_view bytes(reinterpret_cast<const char*>(value.data()), value.size());
  auto* const queue = static_cast<CUstream>(stream);
  // A graph would keep the address of host memory that is gone by its replay.
  CUdeviceptr kept = 0;
  const auto copy_to = [&](CUdeviceptr address) {
    if (!is_capturing(queue)) return copy_to_device(address, bytes, queue);
    if (kept == 0) kept = lasting_copy_on_device(bytes);
    copy_on_device(address, kept, bytes.size(), queue);
  };
  const std::string name(variable);
  with_variable(*state_, name, device, [&] {
    state_->modules.write_variable(name, {.size = bytes.size(), .offset = offset, .stream = queue, .copy_to = copy_to},
                                   device);
  });
}

void Program::write_variable(std::string_view variable, const Tensor& value, const Launch& place,
                             std::optional<std::size_t> offset) const {
  const int device = checked_device(place.device == kAnyDevice && value.device >= 0 ? value.device : place.device);
  const std::size_t size = bytes_to_copy(value, device);
  auto* const queue = static_cast<CUstream>(place.stream);
  const auto copy_to = [&](CUdeviceptr address) {
    copy_on_device(address, reinterpret_cast<CUdeviceptr>(value.data), size, queue);
  };
  const std::string name(variable);
  with_variable(*state_, name, device, [&] {
    for (const Stream other : place.after) order_after(queue, static_cast<CUstream>(other));
    state_->modules.write_variable(name, {.size = size, .offset = offset, .stream = queue, .copy_to = copy_to}, device);
    for (const Stream other : place.before) order_after(static_cast<CUstream>(other), queue);
  });
}

}  // namespace cukiln
