// A plan's programs are read only when their turn comes, while the kernels of its operators are named at once.
#include "prebuild/assignments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <cukiln/ops.hpp>

#include "driver/device_list.hpp"
#include "resolve/destination.hpp"
#include "runtime/assignment.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// Which of a program's `archs` is built when `wanted` is asked for; nothing if none of them runs there.
std::optional<Target> target_among(std::vector<Target> archs, const Target& wanted) {
  if (archs.empty() || has(archs, wanted)) return wanted;
  if (wanted.output != Output::cubin)
    std::erase_if(archs, [&](const Target& arch) { return arch.output != wanted.output; });
  return best_target(archs, wanted.sm);
}

// `targets` are empty for the GPU.
std::vector<Destination> destinations(const std::vector<Target>& archs, const std::vector<Target>& flag_targets,
                                      const std::vector<Target>& targets) {
  if (targets.empty()) {
    const auto destination = destination_on(describe_current_device(), archs, flag_targets);
    return destination ? std::vector{*destination} : std::vector<Destination>();
  }
  std::vector<Destination> chosen;
  for (const Target& wanted : targets) {
    const auto target = target_among(archs, wanted);
    if (target && std::ranges::count(chosen, *target, &Destination::target) == 0) chosen.push_back({.target = *target});
  }
  return chosen;
}

void add_operator_kernels(const PlannedOperator& planned, std::vector<Kernel>& kernels) {
  try {
    std::ranges::move(ops::kernels(planned.name, planned.settings), std::back_inserter(kernels));
  } catch (const ArgumentError& error) {
    throw FormatError(fmt::format("{}: {}", planned.place, error.what()));
  }
}

}  // namespace

RecipePtr planned_recipe(const PlannedProgram& planned, const std::vector<fs::path>& bundles) {
  ProgramOptions options = planned.options;
  options.bundles = bundles;
  if (planned.recorded)
    return std::make_shared<const Recipe>(recipe_of_key(planned.recorded->key, planned.recorded->tree, options));
  try {
    if (!planned.options_place.empty()) check_unlisted(flags_of(options).unlisted, options.compiler);
  } catch (const ArgumentError& error) {
    throw FormatError(fmt::format("{}: `options` is wrong: {}", planned.options_place, error.what()));
  }
  std::vector<RecipePtr> links;
  for (const PlannedProgram& other : planned.links) links.push_back(planned_recipe(other));
  return recipe_of_file(planned.source_path, std::move(options), links);
}

std::vector<Assignment> assignments_for(const std::vector<Kernel>& kernels, const std::vector<Target>& targets) {
  return assignments_for_kernels(
      kernels, [&](const Recipe& recipe) { return destinations(recipe.targets, recipe.flag_targets, targets); });
}

std::vector<Assignment> assignments_for(const std::vector<std::shared_ptr<const Plan>>& plans,
                                        const std::vector<Target>& targets, DefaultTargets defaults) {
  const bool uses_gpu = targets.empty() && defaults == DefaultTargets::gpu_first && !list_devices().devices.empty();
  const bool follows_plan = targets.empty() && !uses_gpu;
  std::vector<Assignment> assignments;
  std::map<std::vector<Target>, std::vector<Kernel>> operator_kernels;
  for (const auto& plan : plans) {
    for (const PlannedProgram& program : plan->programs) {
      assignments.push_back(
          {.program_name = program.options.name,
           .make_recipe = [plan, &program] { return planned_recipe(program); },
           .kernels = program.kernels,
           .destinations = destinations(parse_targets(program.options.archs), flag_targets_of(program.options),
                                        follows_plan ? program.targets : targets)});
    }
    for (const PlannedOperator& planned : plan->operators)
      add_operator_kernels(planned, operator_kernels[follows_plan ? planned.targets : targets]);
  }
  for (const auto& [their_targets, kernels] : operator_kernels)
    std::ranges::move(assignments_for(kernels, their_targets), std::back_inserter(assignments));
  return assignments;
}

}  // namespace cukiln
