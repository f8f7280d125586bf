// A recipe is all that says how a program is built. It never changes, so any thread may read it with no lock, and it
// knows nothing of the driver or of what is loaded.
#pragma once

#include <cukiln/program.hpp>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "bundle/search_path.hpp"
#include "model/entry.hpp"
#include "source/snapshot.hpp"

namespace cukiln {

struct Recipe {
  /// What the stores know the program by. A bundle hashes its fields, so a new field would orphan every stored bundle.
  ProgramKey key;
  /// As the user wrote it.
  std::string name;
  /// The program's files. It reads some of them late, but gives each as it was when the recipe was made.
  std::shared_ptr<Snapshot> snapshot;
  /// The kernels that were declared together, sorted.
  std::vector<std::string> group;
  /// The program's `archs`. If there are any, it is built for no others.
  std::vector<Target> targets;
  /// What flags such as `-arch` name. They choose the target for a device where `targets` is empty.
  std::vector<Target> flag_targets;
  std::vector<fs::path> bundle_paths;
  BundleSearchPath bundles;

  /// False for a program that has only a bundle, and so can never be compiled.
  [[nodiscard]] bool has_source() const { return snapshot->tree().source != nullptr; }

  /// Whether a kernel is among those that were declared together. If any were, the plain kernels count as well.
  [[nodiscard]] bool is_in_group(const KernelRecord& kernel) const;
};

using RecipePtr = std::shared_ptr<const Recipe>;

/// The recipe of a source, whose `path` is empty if it was given as text. `options` must have a name, and `links` stand
/// in for its `link`.
RecipePtr recipe_of_source(SourcePtr source, const fs::path& path, ProgramOptions options,
                           std::span<const RecipePtr> links);

/// `recipe_of_source`, for a file. Without a name in `options`, it has the file's.
RecipePtr recipe_of_file(const fs::path& path, ProgramOptions options, std::span<const RecipePtr> links);

/// The recipe of a program whose key is known, as in a recording. Of `options`, it takes the name, `kernels`, `archs`,
/// `bundles`, and the targets that the flags name.
Recipe recipe_of_key(ProgramKey key, SourceTree tree, const ProgramOptions& options);

/// Throws an `ArgumentError` for the first of `Options::unlisted` that the compiler does not know either.
void check_unlisted(const std::vector<std::string>& flags, Compiler compiler);

}  // namespace cukiln
