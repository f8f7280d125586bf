// An instance is compiled alone. If it turns out to have state, such as a variable, it is run from a module with all
// the file's instances in place of its own, so kernels share variables and the addresses of code as they do under nvcc.
//
// If NVRTC cannot compile an instance, or makes of it something else than the host expects, nvcc builds the device code
// of the whole file. The stubs stay as they are, so the launch that was waiting goes on.
#include "extension/lazy_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "driver/device.hpp"
#include "driver/device_list.hpp"
#include "extension/cuda_install.hpp"
#include "extension/elf.hpp"
#include "extension/layout.hpp"
#include "reflect/demangle.hpp"
#include "resolve/build.hpp"
#include "resolve/destination.hpp"
#include "resolve/resolve.hpp"
#include "runtime/state.hpp"
#include "source/expression.hpp"
#include "util/log.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The device view keeps only the variables that something names, and these constants name those of the host.
std::map<std::string, std::string> variable_sizes(const FileDescription& file) {
  std::map<std::string, std::string> constants;
  for (const ShadowDescription& shadow : file.shadows)
    constants[shadow.name] = normalise_expression(fmt::format("sizeof({})", shadow.name));
  return constants;
}

SymbolSet whole_set(const FileDescription& file) {
  SymbolSet listed;
  for (const StubDescription& stub : file.stubs) listed.kernels.push_back(stub.name);
  for (const auto& [name, expression] : variable_sizes(file)) listed.constants.push_back(expression);
  SymbolSet sorted;
  sorted.merge(listed);
  return sorted;
}

// The same program with its kernels declared together, which makes a recording or a bundle keep them in one module.
Program grouped(const Program& program, const FileDescription& file) {
  Recipe recipe = recipe_of(program);
  recipe.group = whole_set(file).kernels;
  return make_program(std::make_shared<const Recipe>(std::move(recipe)));
}

// How the entry differs from what the host expects of `stub`, or of the whole file if that is null.
std::string mismatch_in(const Entry& entry, const FileDescription& file, const StubDescription* stub) {
  for (const StubDescription& each : stub != nullptr ? std::span(stub, 1) : std::span(file.stubs)) {
    const KernelRecord& kernel = *entry.kernel(each.name);
    std::string difference = layout_difference(file, each, kernel);
    if (difference.empty()) difference = symbol_difference(each, kernel);
    if (!difference.empty()) return difference;
  }
  if (stub != nullptr) return {};
  const std::map<std::string, std::string> sizes = variable_sizes(file);
  for (const ShadowDescription& shadow : file.shadows) {
    const std::uint64_t bytes = entry.constant(sizes.at(shadow.name))->bits;
    if (bytes != shadow.bytes)
      return fmt::format("{} has a size of {} on the host and {} on the device", shadow.name, shadow.bytes, bytes);
  }
  return {};
}

// The symbols of a static variable differ between the host and the device.
std::string device_symbol(const Entry& entry, const ShadowDescription& shadow) {
  for (const ElfSymbol& symbol : read_symbols(entry.data)) {
    if (symbol.is_variable && demangle(std::string(symbol.name)) == shadow.name) return std::string(symbol.name);
  }
  const std::string* used = symbol_of_variable(entry, shadow.name);
  return used != nullptr ? *used : shadow.symbol;
}

// Nothing has been read of nvcc's program until now, so it must be shown to be of the files that the host was built
// from.
bool has_same_files(const Program& first, const Program& later) {
  std::set<std::string> digests;
  for (const SourcePtr& file : recipe_of(later).snapshot->named_files()) digests.insert(file->digest);
  return std::ranges::all_of(recipe_of(first).snapshot->named_files(),
                             [&](const SourcePtr& file) { return digests.contains(file->digest); });
}

std::string summary_of(const Error& error) {
  const std::vector<std::string_view> lines = split(error.what(), "\n");
  const auto first_error = std::ranges::find_if(lines, [](std::string_view line) { return contains(line, ": error"); });
  if (first_error != lines.end()) return fmt::format("NVRTC refuses it: {}", *first_error);
  return lines.empty() ? "" : std::string(lines.front());
}

// The target for this machine's GPU, or failing that a common one among those that the flags name.
Target trial_target(const Recipe& recipe) {
  constexpr std::uint32_t kCommonSm = 80;
  const std::vector<Device> devices = list_devices().devices;
  const std::uint32_t sm = devices.empty() ? kCommonSm : devices.front().sm;
  return best_target(recipe.flag_targets, sm).value_or(std::ranges::max(recipe.flag_targets, {}, &Target::sm));
}

}  // namespace

std::string fault_in_trial(const FileDescription& file, const Program& program, const BuildJob& job) {
  std::map<std::string, const StubDescription*> by_template;
  for (const StubDescription& stub : file.stubs)
    by_template.try_emplace(stub.name.substr(0, stub.name.find('<')), &stub);
  SymbolSet sample;
  for (const auto& [name, stub] : by_template) sample.merge({.kernels = {stub->name}});
  const Recipe& recipe = recipe_of(program);
  StoreSearch search(recipe, {.target = trial_target(recipe)});
  try {
    const EntryPtr entry = find_or_build(search, sample, job).entry;
    for (const auto& [name, stub] : by_template) {
      if (std::string mismatch = mismatch_in(*entry, file, stub); !mismatch.empty()) return mismatch;
    }
    return {};
  } catch (const CompileError& error) {
    return summary_of(error);
  }
}

std::vector<Kernel> kernels_of(const BuiltFile& file) {
  if (!file.device) return {};
  const Program program = grouped(file.device->program, file.description);
  const std::map<std::string, std::string> constants = variable_sizes(file.description);
  std::vector<Kernel> kernels;
  for (const StubDescription& stub : file.description.stubs)
    kernels.push_back(program.kernel(stub.name, {}, constants));
  return kernels;
}

CUkernel LazyFile::kernel(std::size_t stub, int device) {
  const KeyedLock changing(fmt::format("lazy file {}", fmt::ptr(this)));
  const RelaxedCapture relaxed;
  const ContextGuard guard(device);
  Loaded& loaded = by_architecture_[device_info(device).sm];
  if (loaded.kernels.contains(stub)) return loaded.kernels.at(stub);
  const StubDescription& wanted = description_.stubs.at(stub);
  const Module* module = loaded.whole != nullptr ? loaded.whole : &module_for(&wanted, loaded, device);
  if (module->entry().kernel(wanted.name)->has_state()) module = &whole_module(loaded, device);
  return loaded.kernels.emplace(stub, module->kernel(module->entry().kernel(wanted.name)->symbol)).first->second;
}

Module::Storage LazyFile::variable(std::size_t shadow, int device) {
  const KeyedLock changing(fmt::format("lazy file {}", fmt::ptr(this)));
  const RelaxedCapture relaxed;
  const ContextGuard guard(device);
  Loaded& loaded = by_architecture_[device_info(device).sm];
  const Module& module = whole_module(loaded, device);
  std::string& symbol = loaded.variable_symbols[shadow];
  if (symbol.empty()) symbol = device_symbol(module.entry(), description_.shadows.at(shadow));
  return module.variable(symbol);
}

const Module& LazyFile::whole_module(Loaded& loaded, int device) {
  if (loaded.whole == nullptr) loaded.whole = &module_for(nullptr, loaded, device);
  return *loaded.whole;
}

// A null `stub` stands for the whole file, here and in `nvrtc_module`.
const Module& LazyFile::module_for(const StubDescription* stub, Loaded& loaded, int device) {
  const std::string name = stub != nullptr ? stub->name : "";
  if (loaded.failures.contains(name)) std::rethrow_exception(loaded.failures.at(name));
  try {
    try {
      return nvrtc_module(stub, loaded, device);
    } catch (const CompileError& error) {
      return nvcc_module(error, loaded, device);
    } catch (const NotCachedError& error) {
      return nvcc_module(error, loaded, device);
    }
  } catch (const CompileError&) {
    loaded.failures[name] = std::current_exception();
    throw;
  }
}

const Module& LazyFile::nvrtc_module(const StubDescription* stub, Loaded& loaded, int device) {
  const Module& module = stub != nullptr
                             ? load(source_.program, {.kernels = {stub->name}}, loaded, device)
                             : load(grouped(source_.program, description_), whole_set(description_), loaded, device);
  const std::string mismatch = mismatch_in(module.entry(), description_, stub);
  if (!mismatch.empty())
    throw CompileError(
        fmt::format("the host code and the device code of {} disagree: {}", source_.program.name(), mismatch));
  return module;
}

// It is called while `cause` is being handled. If nvcc does no better, the user gets that error, which came first.
const Module& LazyFile::nvcc_module(const Error& cause, Loaded& loaded, int device) {
  const std::exception_ptr first_error = std::current_exception();
  if (!source_.make_nvcc_program) std::rethrow_exception(first_error);
  const std::string& name = source_.program.name();
  const bool is_compile_error = dynamic_cast<const CompileError*>(&cause) != nullptr;
  if (is_compile_error && find_nvcc())
    log_once("nvcc " + description_.path + cause.what(),
             fmt::format("trying nvcc on {}, since {}", name, summary_of(cause)));
  try {
    if (!nvcc_program_) {
      Program program = source_.make_nvcc_program();
      if (!has_same_files(source_.program, program)) std::rethrow_exception(first_error);
      nvcc_program_ = grouped(program, description_);
    }
    const Module& module = load(*nvcc_program_, whole_set(description_), loaded, device);
    for (const StubDescription& stub : description_.stubs) {
      if (!layout_difference(description_, stub, *module.entry().kernel(stub.name)).empty())
        std::rethrow_exception(first_error);
    }
    *nvcc_reason_.lock() = summary_of(cause);
    return module;
  } catch (const CancelledError&) {
    throw;
  } catch (const Error&) {
    std::rethrow_exception(first_error);
  }
}

const Module& LazyFile::load(const Program& program, const SymbolSet& symbol_set, Loaded& loaded, int device) {
  const Recipe& recipe = recipe_of(program);
  const Device& gpu = device_info(device);
  const auto load_entry = [&](const EntryPtr& entry) -> std::optional<std::string> {
    try {
      if (!loaded.modules.contains(entry->name))
        loaded.modules.emplace(entry->name, std::make_unique<const Module>(entry));
      return std::nullopt;
    } catch (const RejectedCodeError& error) {
      return error.what();
    }
  };
  StoreSearch search(recipe, destination_for(recipe, gpu));
  const EntryPtr entry = resolve(search, symbol_set, {.gpu = gpu.name, .load = load_entry}).entry;
  // A recording has a line for each kernel.
  for (std::size_t i = 1; i < symbol_set.kernels.size(); ++i)
    record_use(search, *entry, {.kernels = {symbol_set.kernels[i]}, .constants = symbol_set.constants}, gpu.name);
  return *loaded.modules.at(entry->name);
}

}  // namespace cukiln
