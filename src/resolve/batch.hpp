// Builds many kernels side by side, several to a compile.
#pragma once

#include <exception>
#include <functional>
#include <vector>

#include "resolve/batch_plan.hpp"
#include "resolve/build_queue.hpp"
#include "resolve/search.hpp"

namespace cukiln {

/// What came of one of an assignment's kernels for one destination.
struct Built {
  const Assignment& assignment;
  const SymbolSet& symbol_set;
  const Destination& destination;
  /// If it succeeded, the recipe and the entry. Otherwise the error.
  RecipePtr recipe = nullptr;
  Found found = {};
  std::exception_ptr error = nullptr;
};

/// Builds what no store has, and goes on past failures. `report` is called for each kernel and destination, on one
/// thread at a time. A cancellation keeps what was finished.
void build_batches(std::vector<Batch> batches, Purpose purpose, const BuildJob& job,
                   const std::function<void(const Built&)>& report);

/// `build_batches` for use in this process, with as many as keep the job's threads busy.
void build_in_batches(std::span<const Assignment> assignments, const BuildJob& job,
                      const std::function<void(const Built&)>& report);

/// The message of an exception.
std::string message_of(const std::exception_ptr& error);

}  // namespace cukiln
