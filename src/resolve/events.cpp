// Listeners are the user's code, so they are called and destroyed under no lock of this file's.
#include "resolve/events.hpp"

#include <fmt/format.h>

#include <cukiln/error.hpp>
#include <map>
#include <memory>

#include "resolve/resolve.hpp"
#include "resolve/stats.hpp"
#include "util/counters.hpp"
#include "util/guarded.hpp"
#include "util/log.hpp"

namespace cukiln {
namespace {

using Listener = std::function<void(const Event&)>;

struct Listeners {
  std::map<std::uint64_t, std::shared_ptr<const Listener>> by_number;
  std::uint64_t last_number = 0;
};

void report(Event event, Clock::duration elapsed) {
  event.seconds = std::chrono::duration<double>(elapsed).count();
  count_time_in_stats(event.kind, event.seconds);
  const auto listeners = lock_process_wide<Listeners>()->by_number;
  for (const auto& [number, listener] : listeners) {
    try {
      (*listener)(event);
    } catch (const CancelledError&) {
      throw;
    } catch (const std::exception& error) {
      log_once(fmt::format("listener {}", number), fmt::format("a listener has failed: {}", error.what()));
    }
  }
}

}  // namespace

void report_success(Event::Kind kind, const StoreSearch& search, const SymbolSet& symbol_set, const Found& found,
                    Clock::duration elapsed) {
  report({.kind = kind,
          .program = search.recipe().name,
          .kernels = kernel_names(*found.entry, symbol_set),
          .arch = arch_name(found.entry->target),
          .origin = found.origin},
         elapsed);
}

void report_failure(Event::Kind kind, const StoreSearch& search, const SymbolSet& symbol_set,
                    const std::exception& error, Clock::duration elapsed) {
  // A failed compile is counted with the kernels that it was for.
  if (kind == Event::Kind::load) ++counters().failures;
  report({.kind = kind,
          .program = search.recipe().name,
          .kernels = symbol_set.kernels,
          .arch = arch_name(search.destination().target),
          .error = error.what()},
         elapsed);
}

std::uint64_t add_listener(std::function<void(const Event&)> listener) {
  if (!listener) throw ArgumentError("add_listener needs a function");
  auto shared = std::make_shared<const Listener>(std::move(listener));
  const auto listeners = lock_process_wide<Listeners>();
  listeners->by_number[++listeners->last_number] = std::move(shared);
  return listeners->last_number;
}

void remove_listener(std::uint64_t number) {
  const auto removed = lock_process_wide<Listeners>()->by_number.extract(number);
}

}  // namespace cukiln
