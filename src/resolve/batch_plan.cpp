// A stable batch is a leaf of a binary trie: its kernels are those whose hashes start with the same bits.
#include "resolve/batch_plan.hpp"

#include <algorithm>
#include <utility>

#include "resolve/build.hpp"
#include "util/digest.hpp"

namespace cukiln {
namespace {

using Kernels = std::vector<const SymbolSet*>;

struct HashedKernel {
  std::uint64_t hash;
  const SymbolSet* kernel;
};

// `kernels` are sorted by their hashes, which agree in all bits above `bit`.
void split_by_hash(std::span<const HashedKernel> kernels, std::uint64_t bit, std::vector<Kernels>& groups) {
  if (kernels.empty()) return;
  if (kernels.size() <= kLargestBatch || bit == 0) {
    std::ranges::transform(kernels, std::back_inserter(groups.emplace_back()), &HashedKernel::kernel);
    return;
  }
  const auto middle = std::ranges::find_if(kernels, [&](const HashedKernel& one) { return (one.hash & bit) != 0; });
  split_by_hash({kernels.begin(), middle}, bit >> 1, groups);
  split_by_hash({middle, kernels.end()}, bit >> 1, groups);
}

bool has_only_plain_names(const SymbolSet& symbol_set) {
  return std::ranges::all_of(symbol_set.kernels, is_plain_name);
}

std::vector<Kernels> stable_groups(const Assignment& assignment) {
  constexpr std::size_t kHexDigits = 16;
  // Every compile builds all of a program's plain kernels, so dealing many of them into batches would only repeat it.
  const bool sets_plain_apart =
      std::cmp_greater(std::ranges::count_if(assignment.kernels, has_only_plain_names), kLargestBatch);
  Kernels plain;
  std::vector<HashedKernel> hashed;
  for (const SymbolSet& kernel : assignment.kernels) {
    if (sets_plain_apart && has_only_plain_names(kernel)) {
      plain.push_back(&kernel);
    } else {
      hashed.push_back({std::stoull(digest(encode(kernel)).substr(0, kHexDigits), nullptr, 16), &kernel});
    }
  }
  std::ranges::sort(hashed, {}, &HashedKernel::hash);
  std::vector<Kernels> groups;
  if (sets_plain_apart) groups.push_back(std::move(plain));
  split_by_hash(hashed, std::uint64_t{1} << 63, groups);
  // The kernels are reported in the order in which they were listed.
  for (Kernels& group : groups) std::ranges::sort(group);
  return groups;
}

std::vector<Kernels> groups_of_size(const Assignment& assignment, std::size_t size) {
  std::vector<Kernels> groups;
  for (const SymbolSet& kernel : assignment.kernels) {
    if (groups.empty() || groups.back().size() == size) groups.emplace_back();
    groups.back().push_back(&kernel);
  }
  return groups;
}

std::vector<Batch> make_batches(std::span<const Assignment> assignments,
                                const std::function<std::vector<Kernels>(const Assignment&)>& groups_of) {
  std::vector<Batch> batches;
  for (const Assignment& assignment : assignments) {
    const auto recipe = std::make_shared<LazyRecipe>();
    const std::vector<Kernels> groups = groups_of(assignment);
    for (const Destination& destination : assignment.destinations) {
      for (const Kernels& group : groups) batches.push_back({&assignment, recipe, group, &destination});
    }
  }
  return batches;
}

}  // namespace

RecipePtr LazyRecipe::get(const Assignment& assignment) {
  const std::lock_guard lock(mutex_);
  if (!recipe_) recipe_ = assignment.make_recipe();
  return recipe_;
}

std::vector<Batch> batches_for_threads(std::span<const Assignment> assignments, unsigned threads) {
  std::size_t total = 0;
  for (const Assignment& assignment : assignments) total += assignment.kernels.size() * assignment.destinations.size();
  const std::size_t size = std::clamp<std::size_t>((total + threads - 1) / threads, 1, kLargestBatch);
  return make_batches(assignments, [&](const Assignment& assignment) { return groups_of_size(assignment, size); });
}

std::vector<Batch> stable_batches(std::span<const Assignment> assignments) {
  return make_batches(assignments, stable_groups);
}

}  // namespace cukiln
