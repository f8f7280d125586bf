// The kernels and variables of one lazy file of a loaded extension, which are compiled and loaded as they are first
// used.
#pragma once

#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "driver/module.hpp"
#include "extension/state.hpp"
#include "resolve/build_queue.hpp"
#include "util/guarded.hpp"

namespace cukiln {

/// Every kernel of a lazy file, as `precompile` must be given them to build all that a launch can need.
std::vector<Kernel> kernels_of(const BuiltFile& file);

/// Compiles an instance of each kernel of a lazy file. Returns why nvcc has to build the file; empty if nothing shows
/// that.
std::string fault_in_trial(const FileDescription& file, const Program& program, const BuildJob& job);

/// Any thread may use it.
class LazyFile {
 public:
  LazyFile(FileDescription description, DeviceSource source)
      : description_(std::move(description)), source_(std::move(source)) {}

  /// The kernel of a stub, for every device with the architecture of `device`.
  CUkernel kernel(std::size_t stub, int device);

  /// The variable of a shadow on `device`.
  Module::Storage variable(std::size_t shadow, int device);

  /// Why nvcc has had to build kernels of the file after it was loaded; empty if it has not.
  [[nodiscard]] std::string nvcc_reason() const { return *nvcc_reason_.lock(); }

 private:
  /// What has been loaded for one architecture.
  struct Loaded {
    /// By the names of their entries.
    std::map<std::string, std::unique_ptr<const Module>> modules;
    /// The module with all the file's kernels, which those with state run from.
    const Module* whole = nullptr;
    /// The compiles that have failed, by their stubs' names, and by "" for the whole.
    std::map<std::string, std::exception_ptr> failures;
    /// By the index of each stub. A kernel stays in its first module, since the host may have set its attributes there.
    std::map<std::size_t, CUkernel> kernels;
    /// By the index of each shadow.
    std::map<std::size_t, std::string> variable_symbols;
  };

  const Module& whole_module(Loaded& loaded, int device);
  const Module& module_for(const StubDescription* stub, Loaded& loaded, int device);
  const Module& nvrtc_module(const StubDescription* stub, Loaded& loaded, int device);
  const Module& nvcc_module(const Error& cause, Loaded& loaded, int device);
  static const Module& load(const Program& program, const SymbolSet& symbol_set, Loaded& loaded, int device);

  const FileDescription description_;
  const DeviceSource source_;
  Guarded<std::string> nvcc_reason_;
  /// The lock of `kernel` and `variable` guards these.
  std::map<std::uint32_t, Loaded> by_architecture_;
  std::optional<Program> nvcc_program_;
};

}  // namespace cukiln
