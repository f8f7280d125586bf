// `Kernel`: a handle to one kernel of a program. Once it is loaded on a device, a launch only reads one pointer here.
#include <cukiln/kernel.hpp>

#include "driver/device_list.hpp"
#include "resolve/background.hpp"
#include "resolve/destination.hpp"
#include "resolve/explain.hpp"
#include "resolve/resolve.hpp"
#include "runtime/binding.hpp"

namespace cukiln {
namespace {

const LoadedKernel& loaded_on(KernelState& kernel, int device) {
  if (device == kAnyDevice) device = current_device();
  if (static_cast<unsigned>(device) < kernel.on_device.size()) [[likely]] {
    if (const auto* loaded = kernel.on_device[device].load(std::memory_order_acquire)) [[likely]]
      return *loaded;
  }
  return load_kernel(kernel, device);
}

std::map<std::string, Constant> values_in(const Entry& entry, const std::map<std::string, std::string>& constants) {
  std::map<std::string, Constant> values;
  for (const auto& [label, expression] : constants) values[label] = entry.constant(expression)->value();
  return values;
}

// It does not hold the kernel, so that a program's modules are never unloaded by a thread in the background.
MakeBinary binary_maker(const KernelState& kernel) {
  return
      [symbol_set = kernel.symbol_set(), constants = kernel.constants](const StoreSearch& search, const Found& found) {
        Binary binary = binaries_of(search, found, symbol_set).front();
        binary.constants = values_in(*found.entry, constants);
        return binary;
      };
}

}  // namespace

KernelState::~KernelState() {
  for (const auto& loaded : on_device) delete loaded.load();
}

SymbolSet KernelState::symbol_set() const {
  SymbolSet all{.kernels = {name}};
  for (const auto& [label, expression] : constants) all.merge({.constants = {expression}});
  return all;
}

std::map<std::string, Constant> KernelState::constant_values(const Entry& entry) const {
  return values_in(entry, constants);
}

[[gnu::hot]] void Kernel::launch(const Launch& config, std::span<const Argument> arguments) const {
  loaded_on(*state_, config.device == kAnyDevice ? device_of_tensors(arguments) : config.device)
      .function.launch(config, arguments);
}

Binary Kernel::compile(std::string_view arch, Output output) const {
  const Recipe& recipe = recipe_of(*this);
  StoreSearch search(recipe, destination_for(recipe, arch, output));
  return binary_maker(*state_)(search, resolve(search, state_->symbol_set()));
}

CompileFuture Kernel::compile_async(std::string_view arch, Output output) const {
  const RecipePtr& recipe = state_->program.recipe;
  return resolve_in_background(recipe, destination_for(*recipe, arch, output), state_->symbol_set(),
                               binary_maker(*state_));
}

bool Kernel::is_ready(int device) const {
  const Recipe& recipe = recipe_of(*this);
  // Nothing can be loaded before CUDA is initialised, and doing that here would keep a `fork` child from the GPU.
  if (!is_cuda_initialised())
    return needs_no_compile(StoreSearch(recipe, destination_for(recipe, describe_device(device))), state_->symbol_set(),
                            {});
  device = checked_device(device);
  if (state_->on_device.at(device) != nullptr) return true;
  const StoreSearch search(recipe, destination_for(recipe, device_info(device)));
  return needs_no_compile(search, state_->symbol_set(), {.loaded = state_->program.modules.entries_in_use(device)});
}

Explanation Kernel::explain(std::string_view arch, Output output) const {
  const Recipe& recipe = recipe_of(*this);
  return cukiln::explain(StoreSearch(recipe, destination_for(recipe, arch, output)), state_->symbol_set());
}

void Kernel::load(int device) const { loaded_on(*state_, device); }

const std::map<std::string, Constant>& Kernel::constants(int device) const {
  return loaded_on(*state_, device).constants;
}

const std::vector<Parameter>& Kernel::parameters(int device) const {
  return loaded_on(*state_, device).function.record().parameters;
}

Attributes Kernel::attributes(int device) const { return loaded_on(*state_, device).function.attributes(); }

int Kernel::occupancy(Dim3 block, std::int64_t shared_bytes, int device) const {
  return loaded_on(*state_, device).function.occupancy(block, shared_bytes);
}

int Kernel::cluster_occupancy(Dim3 block, std::optional<Dim3> cluster, std::int64_t shared_bytes, int device) const {
  return loaded_on(*state_, device).function.cluster_occupancy(block, cluster, shared_bytes);
}

void Kernel::set_shared_carveout(std::optional<int> percent, int device) const {
  loaded_on(*state_, device).function.set_shared_carveout(percent);
}

const std::string& Kernel::name() const { return state_->name; }

const std::map<std::string, std::string>& Kernel::constant_expressions() const { return state_->constants; }

Program Kernel::program() const { return Program(state_->program.shared_from_this()); }

}  // namespace cukiln
