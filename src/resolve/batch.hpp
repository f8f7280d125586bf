// Builds many kernels side by side, several to a compile.
#pragma once

#include <exception>
#include <functional>
#include <map>
#include <set>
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

/// Counts the kernels of one build. A batch may find its kernels in an entry that another batch of the build has just
/// compiled, and may report that first. So the kernels are counted by entry, and added up at the end.
class KernelCounts {
 public:
  void add(const Found& found, std::size_t kernels);

  [[nodiscard]] std::size_t compiled() const;
  [[nodiscard]] std::size_t cached() const { return total_ - compiled(); }

 private:
  std::size_t total_ = 0;
  /// Both go by the names of entries.
  std::map<std::string, std::size_t> kernels_by_entry_;
  std::set<std::string> compiled_entries_;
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
