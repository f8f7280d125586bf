// The way into the compiler: one call, from a program's sources to a cache entry.
#pragma once

#include <cukiln/error.hpp>
#include <vector>

#include "model/entry.hpp"
#include "model/reuse_store.hpp"
#include "source/places.hpp"
#include "source/snapshot.hpp"
#include "toolchain/toolchain.hpp"
#include "worker/pool.hpp"

namespace cukiln {

/// All that one compile needs.
struct CompileRequest {
  const ProgramKey& program;
  Snapshot& snapshot;
  const Toolchain& toolchain;
  Destination destination;
  SymbolSet symbol_set;
  CompileLimits limits;
  /// Null unless line info is to name the files as they lie on this machine.
  const SourcePlaces* places = nullptr;
  /// Whether a build for sm_90 may be offered to a device that would get sm_90a. The entry must then say whether the
  /// two builds are equal.
  bool may_serve_devices = false;
  /// Each run of the compiler is printed, with its reason and its time. `CUKILN_LOG` asks for this.
  bool logs_runs = false;
  /// Null if the compile is to use nothing of earlier ones, and to leave nothing for later ones.
  ReuseStore* reuse = nullptr;
};

/// The compiler has run to its end and refused the source, as it will again for as long as `inputs` hold.
class RefusedSourceError : public CompileError {
 public:
  RefusedSourceError(const CompileError& error, std::vector<Input> its_inputs)
      : CompileError(error), inputs(std::move(its_inputs)) {}

  std::vector<Input> inputs;
};

/// Builds a module with the request's symbols, and with every kernel that is not a template.
EntryPtr compile(const CompileRequest& request);

}  // namespace cukiln
