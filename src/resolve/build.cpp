// A compile takes three steps before it starts: its turn in the build queue, a lock among the threads, and a lock among
// the processes that share the cache. After each wait, the stores are searched again. The locks only save work, so
// where they fail the kernel is merely compiled twice.
#include "resolve/build.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/compile.hpp"
#include "resolve/events.hpp"
#include "resolve/explain.hpp"
#include "resolve/failures.hpp"
#include "resolve/stats.hpp"
#include "resolve/trace.hpp"
#include "util/digest.hpp"
#include "util/embedded.hpp"
#include "util/file_lock.hpp"
#include "util/log.hpp"
#include "util/sync.hpp"

namespace cukiln {
namespace {

// Every compile of a program builds all its plain kernels, so those are no part of the key.
std::string lock_key(const StoreSearch& search, const SymbolSet& compiled) {
  std::vector<std::string> instances = compiled.kernels;
  std::erase_if(instances, is_plain_name);
  const Recipe& recipe = search.recipe();
  return digest(encode(recipe.key, recipe.snapshot->named_digest(), instances, search.destination().target,
                       search.toolchain()->build_id));
}

EntryPtr run_compiler(const StoreSearch& search, const SymbolSet& compiled) {
  const Recipe& recipe = search.recipe();
  const Settings& settings = search.configuration().settings();
  const bool is_for_named_target = recipe.targets.empty() && search.destination().driver_version == 0;
  const TraceRange range("compile " + request_text(search, compiled));
  return compile({.program = recipe.key,
                  .snapshot = *recipe.snapshot,
                  .toolchain = *search.toolchain(),
                  .destination = search.destination(),
                  .symbol_set = compiled,
                  .limits = settings.limits,
                  .places = search.places(),
                  .may_serve_devices = is_for_named_target && search.purpose() != Purpose::bundle,
                  .logs_runs = settings.log,
                  .reuse = search.configuration().reuse()});
}

Found compile_and_publish(StoreSearch& search, const SymbolSet& compiled) {
  const Clock::time_point start = Clock::now();
  EntryPtr entry;
  try {
    entry = run_compiler(search, compiled);
  } catch (const CancelledError&) {
    throw;
  } catch (const Error& error) {
    if (const auto* refusal = dynamic_cast<const RefusedSourceError*>(&error))
      remember_failure(search, compiled, *refusal);
    report_failure(Event::Kind::compile, search, compiled, error, Clock::now() - start);
    throw;
  }
  const Clock::duration elapsed = Clock::now() - start;
  count_in_stats(Origin::compiled);
  const Found found = search.publish(std::move(entry));
  report_success(Event::Kind::compile, search, compiled, found, elapsed);
  return found;
}

// An upgrade of cukiln would otherwise bring compiles back to a deployment with no word of why.
void note_operators_of_other_releases(const StoreSearch& search) {
  const ProgramKey& ours = search.recipe().key;
  if (search.purpose() != Purpose::use || !ours.name.starts_with(kShippedProgramPrefix)) return;
  for (const auto& [layer, policy] : search.stores()) {
    if (layer->origin() != Origin::bundle) continue;
    const std::vector<std::string> names = layer->list_namesakes(ours.name);
    const EntryPtr stored = names.empty() ? nullptr : layer->describe(names.front());
    if (!stored || !is_of_other_release(stored->program, ours)) continue;
    log_once(
        "operators " + ours.name,
        fmt::format("compiling {}, since a bundle has it only for another release of cukiln; build the bundle again",
                    ours.name));
  }
}

// `compiled` is `wanted`, and perhaps more.
Found compile_once(StoreSearch& search, const SymbolSet& wanted, const SymbolSet& compiled) {
  const std::string key = lock_key(search, compiled);
  const KeyedLock among_threads(key);
  std::optional<FileLock> among_processes;
  if (const DiskStore* disk = search.configuration().disk()) among_processes.emplace(disk->dir(), disk->lock_path(key));
  for (bool is_ours = false; !is_ours;) {
    is_ours = !among_processes || among_processes->acquire_or_wait(request_text(search, wanted));
    if (auto hit = search.find_local(wanted)) return *hit;
  }

  throw_if_known_to_fail(search, compiled);
  if (search.configuration().settings().on_miss == OnMiss::warn) {
    log_line(fmt::format("compiling {}: {}", request_text(search, wanted),
                         fmt::join(explain(search, wanted).reasons, "; ")));
  }
  note_operators_of_other_releases(search);
  return compile_and_publish(search, compiled);
}

// A small group is compiled whole at its first use, since the rest of it will be wanted soon.
bool starts_with_whole_group(const StoreSearch& search, const SymbolSet& symbol_set) {
  const std::vector<std::string>& group = search.recipe().group;
  if (search.purpose() != Purpose::use || group.empty() || group.size() > kLargestBatch) return false;
  return std::ranges::any_of(symbol_set.kernels, [&](const std::string& name) {
    return is_plain_name(name) || std::ranges::binary_search(group, name);
  });
}

SymbolSet with_group(const StoreSearch& search, const SymbolSet& symbol_set) {
  SymbolSet all{.kernels = search.recipe().group};
  all.merge(symbol_set);
  return all;
}

// A batch for a bundle ends as the module of its whole group, if its kernels share state with that group.
std::optional<Found> find_whole_group(StoreSearch& search, const SymbolSet& symbol_set) {
  const SymbolSet whole = with_group(search, symbol_set);
  if (search.purpose() != Purpose::bundle || whole == symbol_set) return std::nullopt;
  const EntryPtr entry = search.look(whole).entry;
  return entry && search.needs_whole_group(*entry, symbol_set) ? search.find(whole) : std::nullopt;
}

}  // namespace

Found build(StoreSearch& search, const SymbolSet& symbol_set, const BuildJob& job) {
  if (!search.can_compile()) throw_not_cached(search, symbol_set);
  const BuildTurn turn(job);
  Found found = compile_once(search, symbol_set,
                             starts_with_whole_group(search, symbol_set) ? with_group(search, symbol_set) : symbol_set);
  if (found.origin != Origin::compiled || search.reason_to_reject(*found.entry, symbol_set).empty()) return found;

  // The kernels have turned out to have state, which they share with the rest of their group.
  const SymbolSet whole = with_group(search, symbol_set);
  return compile_once(search, search.purpose() == Purpose::bundle ? whole : symbol_set, whole);
}

Found find_or_build(StoreSearch& search, const SymbolSet& symbol_set, const BuildJob& job) {
  if (auto hit = search.find(symbol_set)) return *hit;
  if (auto hit = find_whole_group(search, symbol_set)) return *hit;
  return build(search, symbol_set, job);
}

}  // namespace cukiln
