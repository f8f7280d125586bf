// Most of a compile's time goes on the headers, so the instances of a program are compiled together, in batches. A
// batch that fails is halved until the kernels at fault stand alone.
#include "resolve/batch.hpp"

#include <algorithm>
#include <cukiln/error.hpp>
#include <mutex>

#include "resolve/build.hpp"
#include "util/counters.hpp"

namespace cukiln {
namespace {

using OnBuilt = std::function<void(const Built&)>;

class BatchRun {
 public:
  BatchRun(Batch batch, Purpose purpose, const BuildJob& job, const OnBuilt& report)
      : batch_(std::move(batch)), purpose_(purpose), job_(job), report_(report), unreported_(batch_.kernels) {}

  void run() {
    try {
      recipe_ = batch_.recipe->get(*batch_.assignment);
      StoreSearch search(*recipe_, *batch_.destination, purpose_);
      // A bundle takes an entry only for its whole batch, so that it does not depend on what is cached.
      if (purpose_ != Purpose::bundle) report_hits(search);
      if (!unreported_.empty()) build_batch(search);
    } catch (const CancelledError&) {
      throw;
    } catch (const Error&) {
      report_failure(Kernels(unreported_), std::current_exception());
    }
  }

 private:
  using Kernels = std::vector<const SymbolSet*>;

  void report_hits(StoreSearch& search) {
    for (const SymbolSet* kernel : batch_.kernels) {
      if (const auto hit = search.find(*kernel)) report_success({kernel}, search, *hit);
    }
  }

  void build_batch(StoreSearch& search) {
    const Kernels misses = unreported_;
    if (try_to_build(search, misses)) return;
    // If the source fails with no kernel named, that is the error of them all.
    find_or_build(search, {}, job_);
    build_halves(search, misses);
  }

  void build_halves(StoreSearch& search, const Kernels& kernels) {
    const auto middle = kernels.begin() + static_cast<std::ptrdiff_t>(kernels.size() / 2);
    for (const Kernels& half : {Kernels(kernels.begin(), middle), Kernels(middle, kernels.end())}) {
      if (!try_to_build(search, half)) build_halves(search, half);
    }
  }

  // Returns false, and reports nothing, if several kernels have failed together.
  bool try_to_build(StoreSearch& search, const Kernels& kernels) {
    SymbolSet all;
    for (const SymbolSet* kernel : kernels) all.merge(*kernel);
    Found found;
    try {
      found = purpose_ == Purpose::bundle ? find_or_build(search, all, job_) : build(search, all, job_);
    } catch (const CompileError&) {
      if (kernels.size() > 1) return false;
      report_failure(kernels, std::current_exception());
      return true;
    }
    report_success(kernels, search, found);
    return true;
  }

  void report_success(const Kernels& kernels, StoreSearch& search, Found found) {
    found = search.share(std::move(found));
    found.time_in_batch = search.age();
    for (const SymbolSet* kernel : kernels) {
      std::erase(unreported_, kernel);
      report_({.assignment = *batch_.assignment,
               .symbol_set = *kernel,
               .destination = *batch_.destination,
               .recipe = recipe_,
               .found = found});
    }
  }

  void report_failure(const Kernels& kernels, const std::exception_ptr& error) {
    for (const SymbolSet* kernel : kernels) {
      std::erase(unreported_, kernel);
      ++counters().failures;
      report_({.assignment = *batch_.assignment,
               .symbol_set = *kernel,
               .destination = *batch_.destination,
               .error = error});
    }
  }

  Batch batch_;
  Purpose purpose_;
  const BuildJob& job_;
  const OnBuilt& report_;
  RecipePtr recipe_;
  Kernels unreported_;
};

}  // namespace

void KernelCounts::add(const Found& found, std::size_t kernels) {
  total_ += kernels;
  kernels_by_entry_[found.entry->name] += kernels;
  if (found.origin == Origin::compiled) compiled_entries_.insert(found.entry->name);
}

std::size_t KernelCounts::compiled() const {
  std::size_t count = 0;
  for (const std::string& name : compiled_entries_) count += kernels_by_entry_.at(name);
  return count;
}

void build_batches(std::vector<Batch> batches, Purpose purpose, const BuildJob& job, const OnBuilt& report) {
  std::mutex reporting;
  const OnBuilt report_in_turn = [&](const Built& built) {
    const std::lock_guard lock(reporting);
    report(built);
  };
  job.run(batches.size(), [&](std::size_t i) { BatchRun(std::move(batches[i]), purpose, job, report_in_turn).run(); });
}

void build_in_batches(std::span<const Assignment> assignments, const BuildJob& job, const OnBuilt& report) {
  build_batches(batches_for_threads(assignments, job.width()), Purpose::use, job, report);
}

std::string message_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& caught) {
    return caught.what();
  }
}

}  // namespace cukiln
