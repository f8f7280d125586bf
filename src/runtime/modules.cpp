// Each module has its own copy of every variable. So a write of the host's goes to all the modules in use, and a module
// that is loaded later copies the bytes from one of those.
#include "runtime/modules.hpp"

#include <fmt/format.h>

#include <cukiln/error.hpp>

#include "driver/memory.hpp"
#include "util/text.hpp"

namespace cukiln {

KeyedLock ProgramModules::lock_changes() const { return KeyedLock(fmt::format("modules {}", fmt::ptr(this))); }

std::vector<EntryPtr> ProgramModules::entries_in_use(int device) const {
  std::vector<EntryPtr> entries;
  for (const ModulePtr& module : in_use(device)) entries.push_back(module->shared_entry());
  return entries;
}

// A module without state serves all programs.
const Guarded<ModuleTable>& ProgramModules::table_for(const Entry& entry) const {
  return entry.has_state() ? own_ : process_wide<Guarded<ModuleTable>>();
}

ModulePtr ProgramModules::load(const EntryPtr& entry) {
  const Guarded<ModuleTable>& table = table_for(*entry);
  const KeyedLock loading("load " + entry->name);
  if (const auto modules = table.lock(); modules->contains(entry->name)) return modules->at(entry->name);
  auto module = std::make_shared<const Module>(entry);
  return table.lock()->emplace(entry->name, std::move(module)).first->second;
}

void ProgramModules::catch_up(const Module& module, const std::string& variable, const Written& written) {
  const std::string* symbol = symbol_of_variable(module.entry(), variable);
  if (symbol == nullptr) return;
  if (written.is_in_graph) {
    throw ArgumentError(
        fmt::format("a graph writes the variable `{}` of {}, and its replays would not reach a kernel that is loaded "
                    "only now. Load the kernel before the capture, or name it in `kernels`",
                    variable, module.entry().program.name));
  }
  const SideStream stream;
  for (const auto& [writing, end] : written.ends)
    check(driver().cuStreamWaitEvent(stream.get(), end->get(), 0), "wait for the write of a variable");
  copy_on_device(module.variable(*symbol).address + written.begin, written.address + written.begin,
                 written.end - written.begin, stream.get());
  stream.finish();
}

ModulePtr ProgramModules::use(const EntryPtr& entry, int device) {
  ModulePtr module = load(entry);
  if (has(in_use(device), module)) return module;
  const std::map<std::string, Written> writes = (*devices_.lock())[device].written;
  for (const auto& [variable, written] : writes) catch_up(*module, variable, written);
  (*devices_.lock())[device].in_use.push_back(module);
  return module;
}

void ProgramModules::forget(const Entry& entry) { table_for(entry).lock()->erase(entry.name); }

void ProgramModules::stop_using(const Entry& entry, int device) {
  std::erase_if((*devices_.lock())[device].in_use,
                [&](const ModulePtr& module) { return module->entry().name == entry.name; });
}

void ProgramModules::write_variable(const std::string& variable, const VariableWrite& write, int device) {
  const std::size_t begin = write.offset.value_or(0);
  std::vector<CUdeviceptr> copies;
  for (const ModulePtr& module : in_use(device)) {
    const std::string* symbol = symbol_of_variable(module->entry(), variable);
    if (symbol == nullptr) continue;
    const auto [address, bytes] = module->variable(*symbol);
    const bool fits = write.offset ? begin <= bytes && write.size <= bytes - begin : write.size == bytes;
    if (!fits) {
      throw ArgumentError(fmt::format("the variable `{}` of {} has {} bytes, and the value has {}{}", variable,
                                      module->entry().program.name, bytes, write.size,
                                      write.offset ? fmt::format(" from byte {} on", begin) : ""));
    }
    copies.push_back(address);
  }
  if (write.size == 0) return;
  for (const CUdeviceptr address : copies) write.copy_to(address + begin);

  const bool is_captured = is_capturing(write.stream);
  auto end = is_captured ? nullptr : std::make_shared<const Event>(write.stream, CU_EVENT_DISABLE_TIMING);
  const auto devices = devices_.lock();
  Written& written = (*devices)[device].written[variable];
  written.address = copies.front();
  written.begin = std::min(written.begin, begin);
  written.end = std::max(written.end, begin + write.size);
  written.is_in_graph = written.is_in_graph || is_captured;
  // It is a swap so that the old event is destroyed after the lock is released.
  if (end) written.ends[write.stream].swap(end);
}

const std::string* symbol_of_variable(const Entry& entry, std::string_view variable) {
  const std::string* symbol = nullptr;
  for (const KernelRecord& kernel : entry.kernels) {
    for (const VariableUse& use : kernel.variables) {
      if (use.name != variable) continue;
      if (use.symbol.empty() || (symbol != nullptr && *symbol != use.symbol))
        throw ArgumentError(fmt::format("{} has several variables called `{}`; give each a name of its own",
                                        entry.program.name, variable));
      symbol = &use.symbol;
    }
  }
  return symbol;
}

}  // namespace cukiln
