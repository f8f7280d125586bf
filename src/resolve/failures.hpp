// The compiles that have failed in this process. Code that tries a kernel and falls back on another would otherwise pay
// for the same failure at every call.
#pragma once

#include "compiler/compile.hpp"
#include "resolve/search.hpp"

namespace cukiln {

/// Keeps the error of a compile of `symbol_set`.
void remember_failure(const StoreSearch& search, const SymbolSet& symbol_set, const RefusedSourceError& error);

/// Throws the error that a compile of `symbol_set` has had, if there is one and all the inputs of that compile hold.
void throw_if_known_to_fail(const StoreSearch& search, const SymbolSet& symbol_set);

}  // namespace cukiln
