// The ways to compile a translation unit. translation.cpp chooses among them, and decides how often each is run.
#pragma once

#include <memory>

#include "compiler/compilation.hpp"
#include "compiler/compiler_run.hpp"
#include "compiler/environment.hpp"
#include "reflect/scanned_declarations.hpp"

namespace cukiln {

/// One way to compile a translation unit. It may be run several times, with different queries.
class Frontend {
 public:
  virtual ~Frontend() = default;

  /// Scans the user's code, as far as this front end knows it by now.
  [[nodiscard]] virtual ScannedDeclarations scan() const = 0;

  /// Runs the compiler once. `reason` is for the log; see `RunLabel`.
  virtual CompilerRun run(NameQueries queries, const std::string& reason) = 0;

  /// Leaves out of later runs each declaration that has an error in `log` and that the code can do without. Returns
  /// whether there was one.
  virtual bool leave_out_failed_declarations(const Log& /*log*/) { return false; }

  /// Whether the runs so far have surely read the source as nvcc would. If not, its device view must decide.
  [[nodiscard]] virtual bool has_nvccs_meaning() const { return true; }

  /// Makes a run's log speak of the user's files, if the compiler was given other text.
  virtual void restate_for_user(Log& /*log*/) const {}
};

/// NVRTC, on the source as it is.
std::unique_ptr<Frontend> plain_frontend(Compilation& compilation, std::shared_ptr<Environment> environment);

/// NVRTC, on the device code of a source that was written for nvcc. `symbol_set` is what will be asked for, and
/// `more_flags` are added to the unit's own. This preprocesses the source, for which it logs `reason`.
std::unique_ptr<Frontend> view_frontend(Compilation& compilation, Environment& environment, const SymbolSet& symbol_set,
                                        std::vector<std::string> more_flags, const std::string& reason);

/// nvcc, on the source as it is.
std::unique_ptr<Frontend> nvcc_frontend(Compilation& compilation, const Unit& unit);

}  // namespace cukiln
