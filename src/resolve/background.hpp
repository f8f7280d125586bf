// Compiles that run while their caller goes on.
#pragma once

#include <cukiln/future.hpp>
#include <functional>

#include "resolve/search.hpp"

namespace cukiln {

/// Makes a future's value of the entry that was found or built for it.
using MakeBinary = std::function<Binary(const StoreSearch& search, const Found& found)>;

/// Queues the search for `symbol_set`, and its compile on a miss. The settings are those of this moment. With no
/// `make_binary` it only fills the caches, and counts as no use of a kernel.
CompileFuture resolve_in_background(RecipePtr recipe, const Destination& destination, SymbolSet symbol_set,
                                    MakeBinary make_binary);

/// Gives what a caller has resolved for itself to the futures of the same request, so that they need not wait for their
/// turn.
void finish_futures_of(const StoreSearch& search, const SymbolSet& symbol_set, const Found& found);

}  // namespace cukiln
