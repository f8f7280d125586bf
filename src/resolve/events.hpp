// Tells `stats` and the application's listeners of a compile or a load that has ended.
#pragma once

#include <cukiln/events.hpp>
#include <exception>

#include "resolve/search.hpp"

namespace cukiln {

void report_success(Event::Kind kind, const StoreSearch& search, const SymbolSet& symbol_set, const Found& found,
                    Clock::duration elapsed);

void report_failure(Event::Kind kind, const StoreSearch& search, const SymbolSet& symbol_set,
                    const std::exception& error, Clock::duration elapsed);

}  // namespace cukiln
