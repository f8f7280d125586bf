// The modules that a program has loaded on each device, and what the host has written to their variables.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "driver/event.hpp"
#include "driver/module.hpp"
#include "util/sync.hpp"

namespace cukiln {

using ModulePtr = std::shared_ptr<const Module>;

/// By the names of their entries.
struct ModuleTable : std::map<std::string, ModulePtr> {};

/// A write of the host's to a variable.
struct VariableWrite {
  std::size_t size = 0;
  /// Nothing for the whole variable.
  std::optional<std::size_t> offset;
  CUstream stream = nullptr;
  /// Puts the value at an address, in the order of `stream`.
  std::function<void(CUdeviceptr)> copy_to;
};

/// Any thread may use it.
class ProgramModules {
 public:
  /// Keeps other threads from loading the program's kernels, or using its variables, for as long as it lives. Each
  /// function that changes something needs it.
  [[nodiscard]] KeyedLock lock_changes() const;

  /// The entries of the modules in use on `device`.
  [[nodiscard]] std::vector<EntryPtr> entries_in_use(int device) const;

  /// The program's module of `entry`, with all that the host has written to variables so far. It needs the device's
  /// context.
  ModulePtr use(const EntryPtr& entry, int device);

  /// Says that the driver has refused the code of `entry`. A new build has the same name, and gets a new module.
  void forget(const Entry& entry);

  /// Takes the module of `entry` out of use on `device`. No kernel with state may be running from it.
  void stop_using(const Entry& entry, int device);

  /// Writes a variable in every module that has it, now or later. It needs the device's context.
  void write_variable(const std::string& variable, const VariableWrite& write, int device);

 private:
  /// What a module that is loaded later needs in order to catch up with the host's writes to one variable.
  struct Written {
    /// A copy of the variable that has had them all.
    CUdeviceptr address = 0;
    /// They all lie between these bytes.
    std::size_t begin = SIZE_MAX;
    std::size_t end = 0;
    /// The end of the last write on each stream.
    std::map<CUstream, std::shared_ptr<const Event>> ends;
    /// A graph has one of them, and will repeat it only in the modules that there were then.
    bool is_in_graph = false;
  };

  static void catch_up(const Module& module, const std::string& variable, const Written& written);

  struct OnDevice {
    std::vector<ModulePtr> in_use;
    /// By the variable's name.
    std::map<std::string, Written> written;
  };

  [[nodiscard]] const Guarded<ModuleTable>& table_for(const Entry& entry) const;
  ModulePtr load(const EntryPtr& entry);
  [[nodiscard]] std::vector<ModulePtr> in_use(int device) const { return (*devices_.lock())[device].in_use; }

  /// The modules with state, of which each program has its own copies.
  Guarded<ModuleTable> own_;
  Guarded<std::map<int, OnDevice>> devices_;
};

/// The symbol of a variable in a module; null if none of the module's kernels reaches it. A name that stands for two
/// variables is an `ArgumentError`.
const std::string* symbol_of_variable(const Entry& entry, std::string_view variable);

}  // namespace cukiln
