// The plans become assignments, which are built in batches. Each result is counted as it comes. Failures are listed at
// the end, grouped by their message, since one mistake in a source fails all of its kernels.
#include "build.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "extensions.hpp"
#include "output.hpp"
#include "prebuild/assignments.hpp"
#include "progress.hpp"
#include "request.hpp"
#include "resolve/resolve.hpp"
#include "resolve/shard.hpp"
#include "util/log.hpp"
#include "util/text.hpp"

namespace cukiln::tool {
namespace {

void note_other_gpus(const Plan& plan, const std::string& file, const std::vector<Target>& targets) {
  for (const auto& [gpu, recorded] : plan.gpus) {
    if (std::ranges::all_of(targets, [sm = recorded.sm](const Target& target) { return target.sm == sm; })) continue;
    log_line(fmt::format(
        "{} was recorded on {} (sm_{}); a workload that picks its kernels by the GPU may need others elsewhere", file,
        gpu, recorded.sm));
  }
}

// The kernels that nvcc built lie in the library, and cannot be built again from a recording.
void note_missing_targets(const Plan& plan, const std::string& file, const std::vector<Target>& targets) {
  for (const ExtensionLibraryPtr& library : plan.libraries) {
    for (const Target& target : targets) {
      if (library->nvcc_targets.empty() || best_target(library->nvcc_targets, target.sm)) continue;
      log_line(fmt::format("the library of {} in {} will be a miss on {}, since nvcc built its kernels for other GPUs",
                           library->name, file, arch_name(target)));
    }
  }
}

// With no disk cache, the remote one is all that outlasts the command.
bool is_kept(const Found& found) {
  return Configuration::current()->disk() != nullptr ? found.is_kept : found.is_shared;
}

// Empty for all the kernels that are not templates.
std::string requested_kernel(const Built& built) {
  return built.symbol_set.kernels.empty() ? "" : built.symbol_set.kernels.front();
}

// "scale<int> of scale.cu for sm_80".
std::string subject_of(const Built& built) {
  const std::string kernel = requested_kernel(built);
  return fmt::format("{}{} for {}", kernel.empty() ? "" : kernel + " of ", built.assignment.program_name,
                     arch_spelling(built.destination.target));
}

// Counts and shows the results of a build.
class Tally {
 public:
  Tally(const Arguments& arguments, Purpose purpose, std::size_t total)
      : arguments_(arguments), purpose_(purpose), progress_(total) {}

  void add(const Built& built) {
    progress_.hide();
    if (built.error) return add_failure(built, message_of(built.error));
    if (purpose_ == Purpose::warm && !is_kept(built.found)) {
      const bool has_disk = Configuration::current()->disk() != nullptr;
      return add_failure(built, has_disk ? "the cache could not keep it" : "the remote cache could not keep it");
    }
    const std::vector<std::string> names = kernel_names(*built.found.entry, built.symbol_set);
    if (names.empty())
      return add_failure(built, "it has no kernel that is not a template; list instances under `kernels`");
    add_success(built, names);
  }

  BuildResult finish() {
    progress_.hide();
    for (auto& [problem, subjects] : failures_) {
      std::ranges::sort(subjects);
      log_line(fmt::format("failed: {}\n{}", list_text(subjects), problem));
    }
    if (unshared_ > 0) log_line(fmt::format("{} of the kernels could not be pushed to the remote cache", unshared_));
    if (!arguments_.json)
      print_line(fmt::format("{} compiled, {} cached, {} failed", counts_.compiled(), counts_.cached(), failed_));
    BuildResult result{.has_failed = failed_ > 0};
    for (const auto& item : entries_) result.contents.entries.push_back(item.second);
    return result;
  }

 private:
  void add_failure(const Built& built, const std::string& problem) {
    if (arguments_.json)
      print_json(
          failure_json(built.assignment.program_name, requested_kernel(built), built.destination.target, problem));
    failures_[problem].push_back(subject_of(built));
    ++failed_;
    progress_.advance(subject_of(built), "failed", Progress::Cost::compile);
  }

  void add_success(const Built& built, const std::vector<std::string>& names) {
    const Found& found = built.found;
    const bool was_compiled = found.origin == Origin::compiled;
    counts_.add(found, names.size());
    if (!found.is_shared) unshared_ += names.size();
    if (purpose_ == Purpose::bundle) entries_[found.entry->name] = found.entry;
    for (const std::string& name : names) {
      if (arguments_.json) print_json(result_json(*found.entry, *found.entry->kernel(name), found.origin));
    }
    progress_.advance(subject_of(built), std::string(origin_name(found.origin)),
                      was_compiled ? Progress::Cost::compile : Progress::Cost::hit);
  }

  const Arguments& arguments_;
  Purpose purpose_;
  Progress progress_;
  KernelCounts counts_;
  std::size_t failed_ = 0;
  std::size_t unshared_ = 0;
  std::map<std::string, std::vector<std::string>> failures_;
  std::map<std::string, EntryPtr> entries_;
};

}  // namespace

BuildResult build_plans(const Arguments& arguments, Purpose purpose) {
  const std::vector<Target> targets = as_usage([&] { return parse_targets(arguments.archs); });
  std::optional<Shard> shard;
  if (arguments.shard) shard = as_usage([&] { return parse_shard(*arguments.shard); });
  std::vector<std::shared_ptr<const Plan>> plans;
  for (const std::string& file : arguments.files) {
    const auto plan = std::make_shared<const Plan>(read_plan(file));
    note_other_gpus(*plan, file, targets);
    note_missing_targets(*plan, file, targets);
    plans.push_back(plan);
    for (const DeclaredExtension& extension : plan->extensions)
      plans.push_back(std::make_shared<const Plan>(build_with_python(file, extension, targets, arguments.jobs)));
  }
  const std::vector<Assignment> assignments = assignments_for(plans, targets, DefaultTargets::plan_first);
  for (const Assignment& assignment : assignments) {
    if (assignment.destinations.empty())
      log_line(fmt::format("skipping {}, which is built for none of these architectures", assignment.program_name));
  }
  const BuildJob job(Priority::ahead_of_time, arguments.jobs);
  // `bundle create` can reuse only these batches, so `warm` takes them too unless they would leave threads idle.
  std::vector<Batch> batches = stable_batches(assignments);
  if (purpose == Purpose::warm && !shard && batches.size() < job.width())
    batches = batches_for_threads(assignments, job.width());
  bundle::Part part;
  if (shard) part = {.number = shard->number, .count = shard->count, .build = keep_only_shard(batches, *shard)};

  std::size_t total = 0;
  for (const Batch& batch : batches) total += batch.kernels.size();
  Tally tally(arguments, purpose, total);
  build_batches(std::move(batches), purpose, job, [&](const Built& built) { tally.add(built); });
  BuildResult result = tally.finish();
  result.contents.part = part;
  // Two machines need not build the same bytes of host code, so only one contributes it.
  if (shard && shard->number != 1) return result;
  for (const auto& plan : plans) {
    result.contents.tunings.insert(plan->tunings.begin(), plan->tunings.end());
    std::ranges::copy(plan->libraries, std::back_inserter(result.contents.libraries));
  }
  return result;
}

}  // namespace cukiln::tool
