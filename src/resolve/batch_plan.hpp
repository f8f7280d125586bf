// Splits the kernels of many programs into batches, each of which is one compile.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "resolve/recipe.hpp"

namespace cukiln {

/// The kernels of one program, and what to build them for.
struct Assignment {
  std::string program_name;
  /// Called when the first of its batches starts. The recipe is let go after the last, so memory stays flat.
  std::function<RecipePtr()> make_recipe;
  /// Each is one kernel with its constants, or empty for all that are not templates.
  std::vector<SymbolSet> kernels;
  std::vector<Destination> destinations;
};

/// The recipe that the batches of one assignment share. The first of them makes it, while the others wait.
class LazyRecipe {
 public:
  RecipePtr get(const Assignment& assignment);

 private:
  std::mutex mutex_;
  RecipePtr recipe_;
};

/// It points into its assignment.
struct Batch {
  const Assignment* assignment;
  std::shared_ptr<LazyRecipe> recipe;
  std::vector<const SymbolSet*> kernels;
  const Destination* destination;
};

/// Batches that are small enough for every thread to have one.
std::vector<Batch> batches_for_threads(std::span<const Assignment> assignments, unsigned threads);

/// Batches that depend only on which kernels an assignment has, and not on their order or on the machine. A further
/// kernel changes only the batch that it falls in, which splits in two if it is full. Plain kernels that are too many
/// for one batch get a larger batch of their own.
std::vector<Batch> stable_batches(std::span<const Assignment> assignments);

}  // namespace cukiln
