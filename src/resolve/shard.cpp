// The costliest batch goes first, each to the shard that has the least so far. The cost is estimated from the user's
// files alone: a time that was measured, or what a cache holds, would differ from one machine to the next.
#include "resolve/shard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cukiln/error.hpp>
#include <map>
#include <set>
#include <tuple>

#include "util/digest.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

constexpr std::uint32_t kMostShards = 100000;

// Costs are in bytes of source that would take as long to parse.
constexpr std::uint64_t kCostOfStart = 200 << 10;
constexpr std::uint64_t kCostOfKernel = 50 << 10;
constexpr std::uint64_t kCostOfLibrary = 4 << 20;
// Templates from large headers make costly instances.
constexpr std::uint64_t kHeaderBytesPerKernelByte = 10;

// The headers of these are the toolchain's, so their sizes are not among those of the user's files.
bool is_large_library(std::string_view header) {
  constexpr auto kStarts = std::to_array<std::string_view>({"cub/", "thrust/", "cuda/", "cooperative_groups"});
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return header.starts_with(start); });
}

struct ProgramFacts {
  std::string digest;
  std::uint64_t parsed_bytes = 0;
};

ProgramFacts facts_of(const Assignment& assignment) {
  try {
    const RecipePtr recipe = assignment.make_recipe();
    const Snapshot& snapshot = *recipe->snapshot;
    ProgramFacts facts{.digest = digest(encode(recipe->key, snapshot.named_digest(), recipe->group))};
    for (const SourcePtr& file : snapshot.named_files()) facts.parsed_bytes += file->text.size();
    if (std::ranges::any_of(snapshot.own_searches(), is_large_library, &HeaderSearch::name))
      facts.parsed_bytes += kCostOfLibrary;
    return facts;
  } catch (const CompileError&) {
    // The shard that gets the program reports what is wrong with it.
    return {.digest = digest(assignment.program_name)};
  }
}

struct CostedBatch {
  std::uint64_t cost;
  std::string id;
  std::size_t index;
};

// The costliest first. The order is the same in whatever order the batches come.
std::vector<CostedBatch> by_cost(const std::vector<Batch>& batches) {
  std::map<const Assignment*, ProgramFacts> programs;
  std::vector<CostedBatch> costed;
  for (const Batch& batch : batches) {
    if (!programs.contains(batch.assignment)) programs[batch.assignment] = facts_of(*batch.assignment);
    const ProgramFacts& program = programs[batch.assignment];
    SymbolSet kernels;
    for (const SymbolSet* kernel : batch.kernels) kernels.merge(*kernel);
    const std::uint64_t of_each_kernel = kCostOfKernel + (program.parsed_bytes / kHeaderBytesPerKernelByte);
    costed.push_back({.cost = kCostOfStart + program.parsed_bytes + (batch.kernels.size() * of_each_kernel),
                      .id = digest(encode(program.digest, batch.destination->target, kernels)),
                      .index = costed.size()});
  }
  std::ranges::sort(costed, std::greater(), [](const CostedBatch& one) { return std::tie(one.cost, one.id); });
  return costed;
}

}  // namespace

Shard parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto number = parse_unsigned(text.substr(0, slash));
  const auto count = slash == std::string_view::npos ? std::nullopt : parse_unsigned(text.substr(slash + 1));
  if (!number || !count || *number < 1 || *number > *count || *count > kMostShards) {
    throw ArgumentError(fmt::format("`{}` is not a shard: write K/N, where K counts from 1 to N, and N is at most {}",
                                    text, kMostShards));
  }
  return {.number = static_cast<std::uint32_t>(*number), .count = static_cast<std::uint32_t>(*count)};
}

std::string keep_only_shard(std::vector<Batch>& batches, const Shard& shard) {
  // Each shard's cost so far, and its number.
  std::set<std::pair<std::uint64_t, std::uint32_t>> loads;
  for (std::uint32_t number = 1; number <= shard.count; ++number) loads.emplace(0, number);

  std::string split = encode(shard.count);
  std::set<std::size_t> ours;
  for (const CostedBatch& batch : by_cost(batches)) {
    const auto [load, number] = loads.extract(loads.begin()).value();
    loads.emplace(load + batch.cost, number);
    split += encode(batch.id, number);
    if (number == shard.number) ours.insert(batch.index);
  }
  std::vector<Batch> kept;
  for (const std::size_t index : ours) kept.push_back(std::move(batches[index]));
  batches = std::move(kept);
  return digest(split);
}

}  // namespace cukiln
