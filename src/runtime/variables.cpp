// The host's view of a program's `__device__` and `__constant__` variables.
#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <set>

#include "driver/device.hpp"
#include "driver/memory.hpp"
#include "runtime/binding.hpp"
#include "runtime/resolve.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// Each copy of a variable on a device. Where there are several, no kernel that is loaded writes it, or only those of
// the first do.
std::vector<Module::Storage> copies_of(const ProgramState& program, std::string_view variable, int device) {
  std::vector<const Module*> modules;
  for (const KernelState::Loaded& loaded : program.loaded) {
    const Function& function = loaded.function;
    if (function.device() != device || symbol_of_variable(function.module().entry(), variable) == nullptr) continue;
    const bool reaches = std::ranges::count(function.record().variables, variable, &VariableUse::name) > 0;
    if (reaches) std::erase(modules, &function.module());
    if (!has(modules, &function.module()))
      modules.insert(reaches ? modules.begin() : modules.end(), &function.module());
  }
  std::vector<Module::Storage> copies;
  for (const Module* module : modules)
    copies.push_back(module->variable(*symbol_of_variable(module->entry(), variable)));
  return copies;
}

// Loads kernels until one's module has the variable: those that were asked for, then those that the program has.
void load_until_found(const Program& program, std::string_view variable, int device) {
  ProgramState& state = program.state();
  std::set<std::string> known;
  const auto is_found = [&] {
    const auto lock = lock_state();
    for (const KernelState::Loaded& loaded : state.loaded) {
      for (const KernelRecord& kernel : loaded.function.module().entry().kernels) {
        for (const VariableUse& use : kernel.variables) {
          if (loaded.function.device() == device) known.insert(use.name);
        }
      }
    }
    return known.contains(std::string(variable));
  };
  if (is_found()) return;
  std::vector<std::string> names = state.group;
  {
    const auto lock = lock_state();
    for (const auto& item : state.kernels) names.push_back(item.second.name);
  }
  for (const std::string& name : names) {
    program.kernel(name).load(device);
    if (is_found()) return;
  }
  Resolver resolver(state, destination_for(state, device_info(device)));
  const Found found = resolver.obtain({});
  for (const KernelRecord& kernel : found.entry->kernels) {
    if (!kernel.variables.empty()) program.kernel(kernel.name).load(device);
    if (is_found()) return;
  }
  throw ArgumentError(
      fmt::format("no kernel of {} uses a variable `{}` that can change; they use {}. Name a template's instance with "
                  "`kernel` first",
                  state.name, variable, known.empty() ? "none" : list_text({known.begin(), known.end()})));
}

}  // namespace

std::string Program::read_variable(std::string_view variable, Stream stream, int device) const {
  device = checked_device(device);
  load_until_found(*this, variable, device);
  const Claim claim = claim_modules(*state_);
  const ContextGuard guard(device);
  const Module::Storage storage = copies_of(*state_, variable, device).front();
  return copy_from_device(storage.address, storage.bytes, static_cast<CUstream>(stream));
}

void Program::write_variable(std::string_view variable, std::span<const std::byte> value, Stream stream,
                             int device) const {
  device = checked_device(device);
  load_until_found(*this, variable, device);
  const Claim claim = claim_modules(*state_);
  const ContextGuard guard(device);
  const std::string_view bytes(reinterpret_cast<const char*>(value.data()), value.size());
  for (const Module::Storage& storage : copies_of(*state_, variable, device)) {
    if (bytes.size() != storage.bytes) {
      throw ArgumentError(fmt::format("the variable `{}` of {} has {} bytes, and the value has {}", variable,
                                      state_->name, storage.bytes, bytes.size()));
    }
    copy_to_device(storage.address, bytes, static_cast<CUstream>(stream));
  }
  const auto lock = lock_state();
  state_->written[{device, std::string(variable)}] = bytes;
}

}  // namespace cukiln
