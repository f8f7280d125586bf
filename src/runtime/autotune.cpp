// Chooses the fastest of several kernels for one call, on the caller's own tensors and without changing them.
//
// 1. A winner that a store has is taken, if it can still be launched with these arguments.
// 2. Where nothing may be compiled, or the stream is being captured, the fallback is the answer.
// 3. Otherwise one thread at a time compiles all the candidates side by side, saves the memory that they write, and
//    times them in turns. The memory is put back before each trial and at the end.
// 4. The winner's label is stored, under a key made of the caller's key, the model of GPU and all the candidates.
//
// Nothing is remembered here between calls; autotuner.cpp does that.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cukiln/autotune.hpp>
#include <cukiln/error.hpp>
#include <limits>
#include <set>

#include "driver/backup.hpp"
#include "driver/device.hpp"
#include "driver/event.hpp"
#include "resolve/destination.hpp"
#include "resolve/resolve.hpp"
#include "runtime/assignment.hpp"
#include "runtime/binding.hpp"
#include "util/digest.hpp"
#include "util/log.hpp"

namespace cukiln {
namespace {

// Timing stops at the most rounds, or when the time is up and the fewest are done.
constexpr int kMostRounds = 20;
constexpr int kFewestRounds = 3;
constexpr std::chrono::milliseconds kTimePerCandidate{50};

int device_of_launch(const Launch& config, std::span<const Argument> arguments) {
  return checked_device(config.device == kAnyDevice ? device_of_tensors(arguments) : config.device);
}

// One call of `autotune`.
class Tuning {
 public:
  Tuning(std::span<const Candidate> candidates, std::string_view key, std::span<const Argument> arguments)
      : candidates_(candidates),
        arguments_(arguments),
        device_(device_of_launch(candidates[0].launch, arguments)),
        stream_(static_cast<CUstream>(candidates[0].launch.stream)) {
    std::string identity = encode(key, device_info(device_).name);
    std::string headers;
    for (const Candidate& candidate : candidates) {
      identity += encode(candidate.label, recipe_of(candidate.kernel).key, candidate.kernel.name());
      headers += recipe_of(candidate.kernel).snapshot->named_digest();
    }
    // The cache's key covers the headers, so that editing one leads to tuning again. A bundle's key leaves them out,
    // since the machine that uses the bundle may not have them.
    cache_key_ = digest(identity + headers);
    bundle_key_ = digest(identity);
  }

  Choice choose(std::size_t fallback) {
    if (const auto stored = find_stored()) return record_choice(*stored, fallback);
    if (!may_compile(recipe_of(candidates_[fallback].kernel))) return {.index = fallback};
    if (const ContextGuard guard(device_); is_capturing(stream_)) return {.index = fallback, .is_final = false};

    const KeyedLock one_thread_at_a_time("tune " + cache_key_);
    // Another thread may have tuned it while this one waited.
    if (const auto stored = find_stored()) return record_choice(*stored, fallback);
    const auto winner = fastest(load_all());
    if (!winner) {
      log_once("autotune", fmt::format("not autotuning {}: the GPU has no room to save what it writes",
                                       candidates_[fallback].kernel.name()));
      return {.index = fallback};
    }
    configuration_->publish_tuning(cache_key_, candidates_[*winner].label);
    return record_choice(*winner, fallback);
  }

 private:
  [[nodiscard]] Destination destination(const Recipe& program) const {
    return destination_for(program, device_info(device_));
  }

  [[nodiscard]] bool may_compile(const Recipe& recipe) const {
    if (configuration_->settings().on_miss == OnMiss::never || !recipe.has_source()) return false;
    return static_cast<bool>(configuration_->toolchain(recipe.key.compiler, destination(recipe)));
  }

  [[nodiscard]] std::optional<std::size_t> find_stored() const {
    for (const auto& [layer, policy] : configuration_->stores_for(recipe_of(candidates_[0].kernel), Purpose::use)) {
      if (!policy.is_trusted) continue;
      const auto label = layer->tuning(policy.checks_toolchain ? cache_key_ : bundle_key_);
      if (!label) continue;
      const auto found = std::ranges::find(candidates_, *label, &Candidate::label);
      if (found != candidates_.end() && can_launch(*found)) return found - candidates_.begin();
    }
    return std::nullopt;
  }

  // The launch's shape and the arguments are not part of the key, so a stored winner may no longer fit them.
  [[nodiscard]] bool can_launch(const Candidate& candidate) const {
    try {
      load_kernel(candidate.kernel.state(), device_).function.check_launch(candidate.launch, arguments_);
      return true;
    } catch (const CancelledError&) {
      throw;
    } catch (const Error&) {
      return false;
    }
  }

  // Adds the winner to the recording, if there is one. The fallback's kernel is recorded too, since it is what runs on
  // a model of GPU that has no winner.
  [[nodiscard]] Choice record_choice(std::size_t winner, std::size_t fallback) const {
    if (Recorder* recorder = configuration_->recorder()) {
      for (const std::string& key : {cache_key_, bundle_key_}) recorder->note_tuning(key, candidates_[winner].label);
      const Kernel& kernel = candidates_[fallback].kernel;
      const SymbolSet symbol_set = kernel.state().symbol_set();
      StoreSearch search(recipe_of(kernel), destination(recipe_of(kernel)));
      if (const auto found = search.find(symbol_set))
        record_use(search, *found->entry, symbol_set, device_info(device_).name);
    }
    return {.index = winner};
  }

  // By candidate; null for one that does not compile.
  std::vector<const Function*> load_all() {
    std::vector<Kernel> kernels;
    for (const Candidate& candidate : candidates_) kernels.push_back(candidate.kernel);
    const std::vector<Assignment> assignments =
        assignments_for_kernels(kernels, [&](const Recipe& recipe) { return std::vector{destination(recipe)}; });
    std::set<std::pair<const Recipe*, std::string>> built;
    build_in_batches(assignments, BuildJob(Priority::autotuning, 0), [&](const Built& result) {
      if (!result.error) built.emplace(result.recipe.get(), result.symbol_set.kernels.front());
      if (result.error && !first_error_) first_error_ = result.error;
    });
    std::vector<const Function*> functions;
    for (const Kernel& kernel : kernels) {
      const bool is_built = built.contains({&recipe_of(kernel), kernel.name()});
      functions.push_back(is_built ? &load_kernel(kernel.state(), device_).function : nullptr);
    }
    return functions;
  }

  // Nothing if the GPU has no room for the backup. If no candidate runs, it throws the first one's error.
  std::optional<std::size_t> fastest(std::vector<const Function*> functions) {
    const RelaxedCapture relaxed;
    const ContextGuard guard(device_);
    for (const Stream other : candidates_[0].launch.after) order_after(stream_, static_cast<CUstream>(other));
    Backup backup(stream_);
    for (std::size_t i = 0; i < functions.size(); ++i) {
      const auto check_launch = [&] { functions[i]->check_launch(candidates_[i].launch, arguments_); };
      if (functions[i] != nullptr && !succeeds(check_launch)) functions[i] = nullptr;
      if (functions[i] != nullptr && !backup.cover(*functions[i], arguments_)) return std::nullopt;
    }
    const std::vector<float> times = best_times(functions, backup);
    const auto shortest = std::ranges::min_element(times);
    if (std::isinf(*shortest)) std::rethrow_exception(first_error_);
    return shortest - times.begin();
  }

  // Infinite for a candidate that does not run. The candidates take turns, so that a change in the GPU's clock rate
  // affects them all alike.
  std::vector<float> best_times(std::vector<const Function*> functions, const Backup& backup) {
    std::vector<float> best(functions.size(), std::numeric_limits<float>::infinity());
    const auto deadline = Clock::now() + (kTimePerCandidate * functions.size());
    for (int round = 0; round < kMostRounds && (round < kFewestRounds || Clock::now() < deadline); ++round) {
      for (std::size_t i = 0; i < functions.size(); ++i) {
        if (functions[i] == nullptr) continue;
        Heartbeat::tick();
        backup.restore();
        if (const auto time = time_once(*functions[i], candidates_[i].launch)) best[i] = std::min(best[i], *time);
        if (std::isinf(best[i])) functions[i] = nullptr;
      }
    }
    return best;
  }

  // A candidate that does not take the arguments or the launch's shape drops out.
  template <class Action>
  bool succeeds(const Action& action) {
    try {
      action();
      return true;
    } catch (const ArgumentError&) {
      if (!first_error_) first_error_ = std::current_exception();
    } catch (const LaunchError&) {
      if (!first_error_) first_error_ = std::current_exception();
    }
    return false;
  }

  std::optional<float> time_once(const Function& function, const Launch& config) {
    const Event start(stream_, CU_EVENT_DEFAULT);
    if (!succeeds([&] { function.launch(config, arguments_); })) return std::nullopt;
    const Event end(stream_, CU_EVENT_DEFAULT);
    float milliseconds = 0;
    check(driver().cuEventSynchronize(end.get()), "run " + function.record().name);
    check(driver().cuEventElapsedTime(&milliseconds, start.get(), end.get()), "time a kernel");
    return milliseconds;
  }

  std::span<const Candidate> candidates_;
  std::span<const Argument> arguments_;
  int device_;
  CUstream stream_;
  std::shared_ptr<Configuration> configuration_ = Configuration::current();
  std::string cache_key_;
  std::string bundle_key_;
  std::exception_ptr first_error_;
};

}  // namespace

Choice autotune(std::span<const Candidate> candidates, std::size_t fallback, std::string_view key,
                std::span<const Argument> arguments) {
  if (fallback >= candidates.size()) throw ArgumentError("autotune needs candidates, with the default among them");
  std::set<std::string_view> labels;
  for (const Candidate& candidate : candidates) {
    if (!labels.insert(candidate.label).second)
      throw ArgumentError(fmt::format("autotune has the candidate {} twice", candidate.label));
  }
  return Tuning(candidates, key, arguments).choose(fallback);
}

}  // namespace cukiln
