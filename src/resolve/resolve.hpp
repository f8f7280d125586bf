// From a recipe to an entry: the stores in turn, and on a miss the compiler. Every use of a kernel passes through here.
#pragma once

#include <cukiln/binary.hpp>
#include <functional>
#include <optional>

#include "resolve/search.hpp"

namespace cukiln {

/// Who takes the entry. The default is a caller that only wants the binary.
struct Consumer {
  /// The model of the GPU that will run it, for a recording.
  std::string gpu = {};
  /// Entries that it has loaded already, which are tried before any store.
  std::vector<EntryPtr> loaded = {};
  /// Loads an entry. It returns the reason if the driver refuses the code itself, and another entry is then tried.
  std::function<std::optional<std::string>(const EntryPtr&)> load = {};
};

/// An entry that holds `symbol_set`, found or compiled, and loaded if `consumer` loads. The use is then recorded and
/// logged.
Found resolve(StoreSearch& search, const SymbolSet& symbol_set, const Consumer& consumer = {});

/// Whether `resolve` would find an entry. This has no effect on the stores.
bool needs_no_compile(const StoreSearch& search, const SymbolSet& symbol_set, const Consumer& consumer);

/// Adds a use to the recording, if one is being made, for a kernel that may be needed though it is not resolved now.
void record_use(const StoreSearch& search, const Entry& entry, const SymbolSet& symbol_set, const std::string& gpu);

/// The last step of `resolve`, for an entry that came from a batch.
void report_use(const StoreSearch& search, const Found& found, const SymbolSet& symbol_set,
                const std::string& gpu = {});

/// The kernels that a request stands for: those that it names, or with none all that are not templates.
std::vector<std::string> kernel_names(const Entry& entry, const SymbolSet& symbol_set);

/// Those kernels, for the user. They share the module and the log.
std::vector<Binary> binaries_of(const StoreSearch& search, const Found& found, const SymbolSet& symbol_set);

}  // namespace cukiln
