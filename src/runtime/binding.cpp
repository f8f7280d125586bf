#include "runtime/binding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>

#include "driver/device.hpp"
#include "driver/memory.hpp"
#include "runtime/resolve.hpp"
#include "runtime/trace.hpp"

namespace cukiln {
namespace {

// A module without variables has no state, so all programs can share it.
struct SharedModules : std::map<std::string, std::unique_ptr<Module>> {};

const Module& module_for(ProgramState& program, const EntryPtr& entry) {
  auto& modules = entry->has_state() ? program.own_modules : immortal<SharedModules>();
  const Claim claim("load " + entry->name);
  if (const auto lock = lock_state(); modules.contains(entry->name)) return *modules[entry->name];
  auto module = std::make_unique<Module>(entry);
  const auto lock = lock_state();
  return *(modules[entry->name] = std::move(module));
}

// Why `record` may not run from the module `entry`; empty if it may.
std::string conflict(const ProgramState& program, const Entry& entry, const KernelRecord& record, int device) {
  const auto lock = lock_state();
  for (const VariableUse& ours : record.variables) {
    for (const KernelState::Loaded& other : program.loaded) {
      if (other.function.device() != device || other.function.module().entry().name == entry.name) continue;
      const KernelRecord& theirs = other.function.record();
      const auto use = std::ranges::find(theirs.variables, ours.name, &VariableUse::name);
      if (use == theirs.variables.end() || (!use->written && !ours.written)) continue;
      return fmt::format(
          "{0} would get its own copy of the variable `{1}` of {2}, since {3} was compiled apart from it and uses "
          "`{1}` too. "
          "Declare them together: Program(..., kernels=[\"{3}\", \"{0}\"])",
          record.name, ours.name, program.name, theirs.name);
    }
  }
  return {};
}

// A module that is in use already and can serve the kernel; null if there is none.
const Module* loaded_module_with(const ProgramState& program, const std::string& name, int device) {
  const auto lock = lock_state();
  for (const KernelState::Loaded& other : program.loaded) {
    const Module& module = other.function.module();
    const KernelRecord* record = other.function.device() == device ? module.entry().kernel(name) : nullptr;
    if (record == nullptr || !conflict(program, module.entry(), *record, device).empty()) continue;
    if (record->variables.empty() || module.entry().holds({program.group})) return &module;
  }
  return nullptr;
}

// A module that joins a device gets what the host has written to the program's variables so far.
void replay_writes(const ProgramState& program, const Module& module, int device) {
  const auto is_in_use = [&](const KernelState::Loaded& other) {
    return other.function.device() == device && &other.function.module() == &module;
  };
  if (program.written.empty() || std::ranges::any_of(program.loaded, is_in_use)) return;
  for (const auto& [place, bytes] : program.written) {
    const std::string* symbol = place.first == device ? symbol_of_variable(module.entry(), place.second) : nullptr;
    if (symbol != nullptr) copy_to_device_now(module.variable(*symbol).address, bytes);
  }
}

}  // namespace

Claim claim_modules(const ProgramState& program) { return Claim(fmt::format("modules {}", fmt::ptr(&program))); }

const std::string* symbol_of_variable(const Entry& entry, std::string_view variable) {
  for (const KernelRecord& kernel : entry.kernels) {
    const auto use = std::ranges::find(kernel.variables, variable, &VariableUse::name);
    if (use != kernel.variables.end()) return &use->symbol;
  }
  return nullptr;
}

const KernelState::Loaded& load_kernel(KernelState& kernel, int device) {
  device = checked_device(device);
  auto& slot = kernel.on_device.at(device);
  if (const KernelState::Loaded* loaded = slot) return *loaded;

  ProgramState& program = kernel.program;
  const TraceRange range(fmt::format("load {} of {}", kernel.name, program.name));
  const Device& info = device_info(device);
  const Contents contents = kernel.contents();
  Resolver resolver(program, destination_for(program, info));
  const Module* module = loaded_module_with(program, kernel.name, device);
  Found found;
  if (module != nullptr && module->entry().holds(contents)) {
    found = {module->shared_entry(), Origin::memory};
    count(Origin::memory);
  } else {
    found = resolver.obtain(contents);
  }
  resolver.record(*found.entry, contents, info.name);

  // Compiles run side by side, and only the choice of a module is made in turn.
  const Claim claim = claim_modules(program);
  if (const KernelState::Loaded* loaded = slot) return *loaded;
  const RelaxedCapture relaxed;
  const ContextGuard guard(device);
  module = loaded_module_with(program, kernel.name, device);
  if (module == nullptr) {
    if (const std::string problem = conflict(program, *found.entry, *found.entry->kernel(kernel.name), device);
        !problem.empty()) {
      throw ArgumentError(problem);
    }
    module = &module_for(program, found.entry);
    replay_writes(program, *module, device);
  }
  std::list<KernelState::Loaded> fresh;
  KernelState::Loaded& loaded = fresh.emplace_back(*module, *module->entry().kernel(kernel.name), device);
  for (const auto& [name, expression] : kernel.constants)
    loaded.constants[name] = found.entry->constant(expression)->value();
  resolver.log_load(found, kernel.name);

  const auto lock = lock_state();
  program.loaded.splice(program.loaded.end(), fresh);
  slot = &loaded;
  return loaded;
}

}  // namespace cukiln
