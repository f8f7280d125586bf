// Chooses the fastest of several kernels for one call, on the caller's own tensors and without changing them.
//
// 1. A winner that a store has is taken, if it can still be launched with these arguments.
// 2. Where nothing may be compiled, or the stream is being captured, the fallback is the answer.
// 3. Otherwise one thread at a time has trials.cpp time them all.
// 4. The winner's label is stored, under a key made of the caller's key, the model of GPU and all the candidates.
//
// Nothing is remembered here between calls; autotuner.cpp does that.
#include <fmt/format.h>

#include <algorithm>
#include <cukiln/autotune.hpp>
#include <cukiln/error.hpp>

#include "driver/device.hpp"
#include "resolve/batch.hpp"
#include "resolve/destination.hpp"
#include "resolve/resolve.hpp"
#include "runtime/binding.hpp"
#include "runtime/trials.hpp"
#include "util/digest.hpp"
#include "util/log.hpp"

namespace cukiln {
namespace {

// One call of `autotune`.
class Tuning {
 public:
  Tuning(const TunedCall& call, std::string_view key)
      : call_(call), candidates_(call.candidates), device_(call.device) {
    std::string identity = encode(key, device_info(device_).name);
    std::string headers;
    for (const Candidate& candidate : candidates_) {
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
    if (call_.is_captured()) return {.index = fallback, .is_final = false};

    const KeyedLock one_thread_at_a_time("tune " + cache_key_);
    // Another thread may have tuned it while this one waited.
    if (const auto stored = find_stored()) return record_choice(*stored, fallback);
    const auto results = run_trials(call_);
    if (!results) {
      log_once("autotune", fmt::format("not autotuning {}: the GPU has no room to save what it writes",
                                       candidates_[fallback].kernel.name()));
      return {.index = fallback};
    }
    if (configuration_->settings().log) log_trials(*results);
    const std::size_t winner = fastest(*results);
    configuration_->publish_tuning(cache_key_, candidates_[winner].label);
    return record_choice(winner, fallback);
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
    if (!candidate.problem.empty()) return false;
    try {
      const Function& function = load_kernel(candidate.kernel.state(), device_).function;
      function.check_launch(candidate.launch, call_.arguments_of(candidate));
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

  void log_trials(const std::vector<TrialResult>& results) const {
    for (std::size_t i = 0; i < results.size(); ++i) {
      const auto& [seconds, error] = results[i];
      log_line(fmt::format("autotuning {} as {}: {}", candidates_[i].kernel.name(), candidates_[i].label,
                           error ? "dropped, since " + message_of(error) : fmt::format("{:.1f} µs", seconds * 1e6)));
    }
  }

  // If no candidate has run, it throws the first one's error.
  static std::size_t fastest(const std::vector<TrialResult>& results) {
    const auto shortest = std::ranges::min_element(results, {}, &TrialResult::seconds);
    if (shortest->error) std::rethrow_exception(shortest->error);
    return shortest - results.begin();
  }

  const TunedCall& call_;
  std::span<const Candidate> candidates_;
  int device_;
  std::shared_ptr<Configuration> configuration_ = Configuration::current();
  std::string cache_key_;
  std::string bundle_key_;
};

}  // namespace

Choice autotune(std::span<const Candidate> candidates, std::size_t fallback, std::string_view key,
                std::span<const Argument> arguments, const std::optional<Restore>& restore) {
  if (fallback >= candidates.size()) throw ArgumentError("autotune needs candidates, with the default among them");
  const TunedCall call(candidates, arguments, restore);
  return Tuning(call, key).choose(fallback);
}

}  // namespace cukiln
