// `precompile`: builds kernels in batches, and then loads those that the current GPU will run.
#include <fmt/format.h>

#include <cukiln/error.hpp>
#include <cukiln/precompile.hpp>
#include <set>

#include "driver/api.hpp"
#include "driver/device_list.hpp"
#include "extension/deployed.hpp"
#include "prebuild/assignments.hpp"
#include "resolve/destination.hpp"
#include "resolve/resolve.hpp"
#include "runtime/state.hpp"

namespace cukiln {
namespace {

struct Failure {
  /// "scale<float> for sm_90".
  std::string subject;
  std::exception_ptr error;
};

// Several compile errors become one that lists them all. An error of another type says more than they do.
[[noreturn]] void throw_failures(const std::vector<Failure>& failures) {
  try {
    std::rethrow_exception(failures.front().error);
  } catch (const CompileError&) {
    if (failures.size() == 1) throw;
  }
  std::string log;
  std::string previous;
  for (const Failure& failure : failures) {
    const std::string message = message_of(failure.error);
    if (!log.empty()) log += '\n';
    log += fmt::format("{}: {}", failure.subject, message == previous ? "the same" : message);
    previous = message;
  }
  throw CompileError(fmt::format("{} kernels failed to compile:", failures.size()), log);
}

Failure failure_of(const Built& built) {
  const std::vector<std::string>& kernels = built.symbol_set.kernels;
  const std::string& name = kernels.empty() ? built.assignment.program_name : kernels.front();
  return {fmt::format("{} for {}", name, arch_name(built.destination.target)), built.error};
}

// An older target runs on the device too, but a launch would pick it only if the program itself names its targets.
bool is_what_device_runs(const Built& built, std::uint32_t device_sm) {
  const Target& target = built.destination.target;
  const bool names_targets = !built.recipe->targets.empty() || !built.recipe->flag_targets.empty();
  return fitness(target, device_sm) > 0 && (target.sm == device_sm || names_targets);
}

using KernelName = std::pair<RecipePtr, std::string>;

struct Precompiled {
  PrecompileReport report;
  /// The kernels that were built for the current GPU, if any are to be loaded.
  std::vector<KernelName> loadable;
};

Precompiled build_all(const std::vector<Assignment>& assignments, const PrecompileOptions& options) {
  const bool loads = options.load.value_or(is_cuda_initialised());
  const std::uint32_t device_sm = loads ? device_info().sm : 0;
  Precompiled precompiled;
  KernelCounts counts;
  std::vector<Failure> failures;
  build_in_batches(assignments, BuildJob(Priority::ahead_of_time, options.jobs), [&](const Built& built) {
    if (built.error) return failures.push_back(failure_of(built));
    const std::vector<std::string> names = kernel_names(*built.found.entry, built.symbol_set);
    counts.add(built.found, names.size());
    if (!loads || !is_what_device_runs(built, device_sm)) return;
    for (const std::string& name : names) precompiled.loadable.emplace_back(built.recipe, name);
  });
  if (!failures.empty()) throw_failures(failures);
  precompiled.report = {.compiled = counts.compiled(), .cached = counts.cached()};
  return precompiled;
}

bool has_module_without_state(const Recipe& recipe, const std::string& kernel) {
  const auto found = StoreSearch(recipe, destination_for(recipe, device_info())).find({.kernels = {kernel}});
  return found && !found->entry->has_state();
}

}  // namespace

PrecompileReport precompile(const std::vector<Kernel>& kernels, const PrecompileOptions& options) {
  Precompiled precompiled = build_all(assignments_for(kernels, parse_targets(options.archs)), options);
  const std::set<KernelName> loadable(precompiled.loadable.begin(), precompiled.loadable.end());
  for (const Kernel& kernel : kernels) {
    if (!loadable.contains({kernel.state().program.recipe, kernel.name()})) continue;
    kernel.load();
    ++precompiled.report.loaded;
  }
  return precompiled.report;
}

PrecompileReport precompile(const fs::path& plan, const PrecompileOptions& options,
                            const ExtensionBuilder& build_extension) {
  const auto planned = std::make_shared<const Plan>(read_plan(plan));
  for (const auto& [key, choice] : planned->tunings) Configuration::current()->share_tuning(key, choice);
  for (const ExtensionLibraryPtr& library : planned->libraries) keep_in_cache(*library);
  std::vector<Assignment> assignments =
      assignments_for({planned}, parse_targets(options.archs), DefaultTargets::gpu_first);
  for (const DeclaredExtension& extension : planned->extensions) {
    if (!build_extension)
      throw ArgumentError(fmt::format("{} has an [[extension]], which needs Python; use `cukiln warm`", plan.native()));
    const bool follows_plan = options.archs.empty() && list_devices().devices.empty();
    const std::vector<std::string>& archs = follows_plan ? extension.archs : options.archs;
    std::ranges::move(assignments_for(build_extension(extension, archs), parse_targets(archs)),
                      std::back_inserter(assignments));
  }
  Precompiled precompiled = build_all(assignments, options);
  // These programs are not the application's. So only a module without state, which all programs share, is worth
  // loading.
  std::map<RecipePtr, Program> programs;
  for (const auto& [recipe, name] : precompiled.loadable) {
    if (!has_module_without_state(*recipe, name)) continue;
    programs.try_emplace(recipe, make_program(recipe)).first->second.kernel(name).load();
    ++precompiled.report.loaded;
  }
  return precompiled.report;
}

}  // namespace cukiln
