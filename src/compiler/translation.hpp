// Compiles one translation unit, in as many runs of the compiler as that takes.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "compiler/doubt.hpp"
#include "compiler/frontend.hpp"

namespace cukiln {

/// What one translation has learnt of a source, and another can start from.
struct Findings {
  bool needs_device_view = false;
  /// The words whose gates the stand-ins have asked for.
  std::set<std::string> needed_words = {};
};

/// A translation unit, with the front end and the run that decided its outcome.
struct Translation {
  Compilation& compilation;
  Unit unit;
  SymbolSet symbol_set;
  std::shared_ptr<Frontend> frontend;
  CompilerRun run;
  Findings findings = {};
  std::vector<Doubt> doubts = {};

  /// Compiles the same code again for exactly these queries. The run that it returns may have failed.
  [[nodiscard]] CompilerRun ask(NameQueries queries, std::string reason) const;
};

/// Compiles `unit` with the symbols of `symbol_set` and every kernel that is not a template. `reason` is what the log
/// gives for the first run. A failure is a `CompileError`, or a `ToolchainError` if a header of CUDA's is missing.
Translation translate(Compilation& compilation, const Unit& unit, const SymbolSet& symbol_set, std::string reason);

/// The runs of `translate`, with none of its checks. The translation that it returns may have failed.
Translation try_translating(Compilation& compilation, const Unit& unit, const SymbolSet& symbol_set, std::string reason,
                            Findings findings = {});

}  // namespace cukiln
