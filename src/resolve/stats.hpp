// The counts that `stats` reports.
#pragma once

#include <cukiln/binary.hpp>
#include <cukiln/events.hpp>

namespace cukiln {

/// Counts a hit, or a compile.
void count_in_stats(Origin origin);

void count_time_in_stats(Event::Kind kind, double seconds);

}  // namespace cukiln
