// The whole flow is `resolve`. search.cpp finds entries, build.cpp compiles them, and explain.cpp says
// why there is none.
#include "resolve/resolve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <set>

#include "compiler/compilation.hpp"
#include "resolve/background.hpp"
#include "resolve/build.hpp"
#include "resolve/events.hpp"
#include "resolve/stats.hpp"
#include "util/guarded.hpp"
#include "util/log.hpp"

namespace cukiln {
namespace {

bool will_do(const Entry& loaded, const StoreSearch& search, const SymbolSet& symbol_set) {
  return loaded.holds(symbol_set) && search.reason_to_reject(loaded, symbol_set).empty();
}

std::optional<Found> find_among_loaded(const StoreSearch& search, const SymbolSet& symbol_set,
                                       const Consumer& consumer) {
  for (const EntryPtr& entry : consumer.loaded) {
    if (!will_do(*entry, search, symbol_set)) continue;
    count_in_stats(Origin::memory);
    return Found{entry, Origin::memory};
  }
  return std::nullopt;
}

// Whether the driver has refused this entry's code as it came from the compiler, so that a new build would not help.
bool is_beyond_repair(const Found& rejected) {
  struct RefusedBuilds : std::set<std::string> {};
  const auto names = lock_process_wide<RefusedBuilds>();
  if (rejected.origin == Origin::compiled) names->insert(rejected.entry->name);
  return names->contains(rejected.entry->name);
}

// Another entry in place of one whose code the driver has refused: a hit, or else a new build.
Found replace(StoreSearch& search, const SymbolSet& symbol_set, const Found& rejected, const std::string& reason) {
  if (is_beyond_repair(rejected)) throw LaunchError(reason);
  const std::string& name = rejected.entry->name;
  search.exclude(name);
  const std::optional<Found> other = search.find(symbol_set);
  if (!other && !search.can_compile()) throw LaunchError(reason);
  log_once("rejected " + name, fmt::format("not using the stored entry {}: {}", name, reason));
  return other ? *other : build(search, symbol_set, first_call_job());
}

Found obtain(StoreSearch& search, const SymbolSet& symbol_set, const Consumer& consumer) {
  try {
    const std::optional<Found> loaded = find_among_loaded(search, symbol_set, consumer);
    Found found = loaded ? *loaded : find_or_build(search, symbol_set, first_call_job());
    // Each round rules out one entry, and the refusal of a new build ends it with an error.
    while (const auto refusal = consumer.load ? consumer.load(found.entry) : std::nullopt)
      found = replace(search, symbol_set, found, *refusal);
    return found;
  } catch (const CancelledError&) {
    throw;
  } catch (const Error& error) {
    report_failure(Event::Kind::load, search, symbol_set, error, search.age());
    throw;
  }
}

}  // namespace

Found resolve(StoreSearch& search, const SymbolSet& symbol_set, const Consumer& consumer) {
  const Found found = obtain(search, symbol_set, consumer);
  report_use(search, found, symbol_set, consumer.gpu);
  finish_futures_of(search, symbol_set, found);
  return found;
}

bool needs_no_compile(const StoreSearch& search, const SymbolSet& symbol_set, const Consumer& consumer) {
  const auto is_enough = [&](const EntryPtr& entry) { return will_do(*entry, search, symbol_set); };
  return std::ranges::any_of(consumer.loaded, is_enough) || search.look(symbol_set).entry != nullptr;
}

void record_use(const StoreSearch& search, const Entry& entry, const SymbolSet& symbol_set, const std::string& gpu) {
  Recorder* recorder = search.configuration().recorder();
  if (recorder == nullptr) return;
  const Recipe& recipe = search.recipe();
  recorder->note({.snapshot = *recipe.snapshot,
                  .group = recipe.group,
                  .targets = recipe.targets,
                  .entry = entry,
                  .symbol_set = symbol_set,
                  .target = search.destination().target,
                  .gpu = gpu});
}

void report_use(const StoreSearch& search, const Found& found, const SymbolSet& symbol_set, const std::string& gpu) {
  const Entry& entry = *found.entry;
  record_use(search, entry, symbol_set, gpu);
  log_substitute_target(search.destination(), entry.target, entry.compiler);
  const Clock::duration elapsed = found.time_in_batch + search.age();
  report_success(Event::Kind::load, search, symbol_set, found, elapsed);
  if (!search.configuration().settings().log) return;
  const std::chrono::duration<double, std::milli> milliseconds = elapsed;
  for (const std::string& kernel : kernel_names(entry, symbol_set)) {
    log_line(fmt::format("{} of {} for {}: {} in {:.1f} ms", kernel, search.recipe().name, arch_name(entry.target),
                         origin_name(found.origin), milliseconds.count()));
  }
}

std::vector<std::string> kernel_names(const Entry& entry, const SymbolSet& symbol_set) {
  return symbol_set.kernels.empty() ? entry.non_templates() : symbol_set.kernels;
}

std::vector<Binary> binaries_of(const StoreSearch& search, const Found& found, const SymbolSet& symbol_set) {
  const Entry& entry = *found.entry;
  const SharedString data(std::shared_ptr<const std::string>(found.entry, &entry.data));
  const SharedString log = search.display(entry.log);
  std::vector<Binary> binaries;
  for (const std::string& name : kernel_names(entry, symbol_set)) {
    const KernelRecord& kernel = *entry.kernel(name);
    binaries.push_back({.kernel = name,
                        .data = data,
                        .symbol = kernel.symbol,
                        .arch = arch_name(entry.target),
                        .output = entry.target.output,
                        .log = log,
                        .origin = found.origin,
                        .key = entry.name,
                        .parameters = kernel.parameters,
                        .resources = kernel.resources});
  }
  return binaries;
}

}  // namespace cukiln
