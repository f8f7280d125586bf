// The counters take no lock, so `stats` may be called at any time.
#include "resolve/stats.hpp"

#include <array>
#include <atomic>
#include <cukiln/settings.hpp>

#include "model/names.hpp"
#include "util/counters.hpp"

namespace cukiln {
namespace {

std::array<std::atomic<std::uint64_t>, EnumNames<Origin>::values.size()> counts;
std::atomic<double> compile_seconds;
std::atomic<double> load_seconds;

std::atomic<std::uint64_t>& count_of(Origin origin) { return counts.at(static_cast<std::size_t>(origin)); }

}  // namespace

void count_in_stats(Origin origin) { ++count_of(origin); }

void count_time_in_stats(Event::Kind kind, double seconds) {
  (kind == Event::Kind::compile ? compile_seconds : load_seconds) += seconds;
}

Stats stats() {
  return {.compiles = count_of(Origin::compiled),
          .memory_hits = count_of(Origin::memory),
          .disk_hits = count_of(Origin::disk),
          .bundle_hits = count_of(Origin::bundle),
          .remote_hits = count_of(Origin::remote),
          .compile_seconds = compile_seconds,
          .load_seconds = load_seconds,
          .failures = counters().failures,
          .store_errors = counters().store_errors,
          .modules = counters().modules};
}

}  // namespace cukiln
