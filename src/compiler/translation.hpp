// Compiles one translation unit, in as many runs of the compiler as that takes.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "compiler/doubt.hpp"
#include "compiler/frontend.hpp"

namespace cukiln {

/// A translation unit, with the front end and the run that decided its outcome.
struct Translation {
  Compilation& compilation;
  Unit unit;
  SymbolSet symbol_set;
  std::shared_ptr<Frontend> frontend;
  CompilerRun run;
  std::vector<Doubt> doubts = {};

  /// Compiles the same code again for exactly these queries. The run that it returns may have failed.
  [[nodiscard]] CompilerRun ask(NameQueries queries, std::string reason) const;
};

/// Compiles `unit` with the symbols of `symbol_set` and every kernel that is not a template. `reason` is what the log
/// gives for the first run. A failure is a `CompileError`, or a `ToolchainError` if a header of CUDA's is missing.
Translation translate(Compilation& compilation, const Unit& unit, const SymbolSet& symbol_set, std::string reason);

/// The runs of `translate`, with none of its checks. The translation that it returns may have failed.
Translation try_translating(Compilation& compilation, const Unit& unit, const SymbolSet& symbol_set,
                            std::string reason);

}  // namespace cukiln
