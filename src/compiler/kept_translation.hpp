// Compiles a further instance of a file in one run, from what the translation of an earlier instance has found out.
#pragma once

#include <optional>

#include "compiler/translation.hpp"

namespace cukiln {

/// Remembers a translation that has succeeded, for the other instances of its templates.
void keep_translation(const Translation& translation);

/// The translation that `translate` would give, if one like it has been kept and its one run succeeds.
std::optional<Translation> translate_as_before(Compilation& compilation, const Unit& unit, const SymbolSet& symbol_set);

}  // namespace cukiln
