// The candidates are compiled side by side, the memory that they write is saved, and they are timed in turns. The
// memory is put back before each trial and at the end.
#include "runtime/trials.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <limits>
#include <map>
#include <set>

#include "driver/backup.hpp"
#include "driver/event.hpp"
#include "resolve/destination.hpp"
#include "runtime/assignment.hpp"
#include "runtime/binding.hpp"

namespace cukiln {
namespace {

// Timing stops at the most rounds, or when the time is up and the fewest are done.
constexpr int kMostRounds = 20;
constexpr int kFewestRounds = 3;
constexpr std::chrono::milliseconds kTimePerCandidate{50};

constexpr double kNever = std::numeric_limits<double>::infinity();

struct Entrant {
  const Candidate& candidate;
  std::span<const Argument> arguments;
  const Function* function = nullptr;
  TrialResult result{.seconds = kNever, .error = nullptr};

  [[nodiscard]] bool is_running() const { return !result.error; }

  // A candidate that does not take the arguments or the launch's shape drops out.
  template <class Action>
  void attempt(const Action& action) {
    try {
      if (is_running()) action();
    } catch (const ArgumentError&) {
      result = {.seconds = kNever, .error = std::current_exception()};
    } catch (const LaunchError&) {
      result = {.seconds = kNever, .error = std::current_exception()};
    }
  }
};

std::vector<Entrant> compile_and_load(const TunedCall& call) {
  std::vector<Kernel> kernels;
  for (const Candidate& candidate : call.candidates) {
    if (candidate.problem.empty()) kernels.push_back(candidate.kernel);
  }
  const auto destinations = [&](const Recipe& recipe) {
    return std::vector{destination_for(recipe, device_info(call.device))};
  };
  const std::vector<Assignment> assignments = assignments_for_kernels(kernels, destinations);
  std::map<std::pair<const Recipe*, std::string>, std::exception_ptr> errors;
  build_in_batches(assignments, BuildJob(Priority::autotuning, 0), [&](const Built& built) {
    if (built.error) errors[{built.assignment.make_recipe().get(), built.symbol_set.kernels.front()}] = built.error;
  });

  std::vector<Entrant> entrants;
  for (const Candidate& candidate : call.candidates) {
    Entrant& entrant =
        entrants.emplace_back(Entrant{.candidate = candidate, .arguments = call.arguments_of(candidate)});
    entrant.result.error = candidate.problem.empty() ? errors[{&recipe_of(candidate.kernel), candidate.kernel.name()}]
                                                     : std::make_exception_ptr(ArgumentError(candidate.problem));
    if (entrant.is_running()) entrant.function = &load_kernel(candidate.kernel.state(), call.device).function;
  }
  return entrants;
}

void add_to_backup(const Entrant& entrant, const std::optional<Restore>& restore, Backup& backup) {
  const KernelRecord& record = entrant.function->record();
  backup.add_variables(*entrant.function);
  if (!restore) return backup.add_written(record, entrant.arguments);
  for (const std::string& name : restore->parameters) backup.add_parameter(record, entrant.arguments, name);
  for (const Tensor& tensor : restore->tensors) backup.add_tensor(tensor);
}

void time_once(Entrant& entrant, CUstream stream) {
  const Event start(stream, CU_EVENT_DEFAULT);
  entrant.attempt([&] { entrant.function->launch(entrant.candidate.launch, entrant.arguments); });
  if (!entrant.is_running()) return;
  const Event end(stream, CU_EVENT_DEFAULT);
  float milliseconds = 0;
  check(driver().cuEventSynchronize(end.get()), "run " + entrant.function->record().name);
  check(driver().cuEventElapsedTime(&milliseconds, start.get(), end.get()), "time a kernel");
  entrant.result.seconds = std::min(entrant.result.seconds, milliseconds / 1e3);
}

// The candidates take turns, so that a change in the GPU's clock rate affects them all alike.
void time_in_turns(std::vector<Entrant>& entrants, const Backup& backup, CUstream stream) {
  const auto deadline = Clock::now() + (kTimePerCandidate * entrants.size());
  for (int round = 0; round < kMostRounds && (round < kFewestRounds || Clock::now() < deadline); ++round) {
    for (Entrant& entrant : entrants) {
      if (!entrant.is_running()) continue;
      Heartbeat::tick();
      backup.restore();
      time_once(entrant, stream);
    }
  }
}

}  // namespace

TunedCall::TunedCall(std::span<const Candidate> candidates, std::span<const Argument> arguments,
                     const std::optional<Restore>& restore)
    : candidates(candidates), arguments(arguments), restore(restore) {
  if (candidates.empty()) throw ArgumentError("autotune needs candidates");
  std::set<std::string_view> labels;
  for (const Candidate& candidate : candidates) {
    if (!labels.insert(candidate.label).second)
      throw ArgumentError(fmt::format("autotune has the candidate {} twice", candidate.label));
  }
  const Launch& config = candidates.front().launch;
  device =
      checked_device(config.device == kAnyDevice ? device_of_tensors(arguments_of(candidates.front())) : config.device);
  stream = config.stream;
}

bool TunedCall::is_captured() const {
  const ContextGuard guard(device);
  return is_capturing(static_cast<CUstream>(stream));
}

std::optional<std::vector<TrialResult>> run_trials(const TunedCall& call) {
  std::vector<Entrant> entrants = compile_and_load(call);
  const RelaxedCapture relaxed;
  const ContextGuard guard(call.device);
  auto* const stream = static_cast<CUstream>(call.stream);
  Backup backup(stream);
  for (Entrant& entrant : entrants) {
    for (const Stream other : entrant.candidate.launch.after) order_after(stream, static_cast<CUstream>(other));
    entrant.attempt([&] { entrant.function->check_launch(entrant.candidate.launch, entrant.arguments); });
    if (entrant.is_running()) add_to_backup(entrant, call.restore, backup);
  }
  if (!backup.save()) return std::nullopt;
  time_in_turns(entrants, backup, stream);
  std::vector<TrialResult> results;
  std::ranges::transform(entrants, std::back_inserter(results), &Entrant::result);
  return results;
}

std::vector<Trial> time_candidates(std::span<const Candidate> candidates, std::span<const Argument> arguments,
                                   const std::optional<Restore>& restore) {
  const TunedCall call(candidates, arguments, restore);
  if (call.is_captured()) throw LaunchError("candidates cannot be timed while their stream is captured into a graph");
  const auto results = run_trials(call);
  if (!results) throw LaunchError("the GPU has no room to save what the candidates write; list less in `restore`");
  std::vector<Trial> trials;
  for (const auto& [seconds, error] : *results)
    trials.push_back(error ? Trial{.problem = message_of(error)} : Trial{.seconds = seconds});
  return trials;
}

}  // namespace cukiln
