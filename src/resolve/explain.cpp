// A miss is explained by its nearest entry, since that is usually the same kernel before an edit or an upgrade.
#include "resolve/explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cukiln/error.hpp>

#include "bundle/trust.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

bool is_toolchain_broken(const StoreSearch& search) {
  return !search.toolchain_problem().empty() && search.configuration().settings().on_miss != OnMiss::never;
}

std::string why_no_compile(const StoreSearch& search) {
  const Settings& settings = search.configuration().settings();
  if (is_toolchain_broken(search)) return search.toolchain_problem();
  if (!search.recipe().has_source()) return "a bundle has no source";
  if (settings.on_miss == OnMiss::never) return "CUKILN_COMPILE is never";
  if (settings.toolchain.nvrtc == "none") return "CUKILN_NVRTC is none";
  if (search.recipe().key.compiler == Compiler::nvcc) return "nvcc is not in NVCC, CUDA_HOME, PATH or /usr/local/cuda";
  return "no NVRTC was found; " + install_advice(search.destination());
}

std::string nearest_entries_text(const std::vector<Match>& nearest) {
  constexpr std::size_t kMostKernels = 32;
  if (nearest.empty()) return {};
  std::string text = " The nearest entries:";
  for (const Match& match : nearest) {
    std::vector<std::string> kernels;
    for (const KernelRecord& kernel : match.entry->kernels) kernels.push_back(kernel.name);
    text += fmt::format("\n  {} ({}): {}", match.entry->name, origin_name(match.store->layer->origin()),
                        list_text(kernels, kMostKernels));
  }
  return text;
}

Explanation explain_miss(const StoreSearch& search, const std::vector<Match>& nearest) {
  constexpr std::size_t kMostReasons = 10;
  if (nearest.empty()) {
    const std::string_view stores =
        requires_signatures() ? "CUKILN_TRUST allows only signed bundles, and none" : "no store";
    return {.reasons = {fmt::format("{} has an entry of {}", stores, search.recipe().key.name)}};
  }
  const Match& match = nearest.front();
  Explanation explanation{.origin = match.store->layer->origin(), .key = match.entry->name};
  for (const std::string& difference : match.differences) {
    if (explanation.reasons.size() < kMostReasons) explanation.reasons.push_back(search.display(difference));
  }
  if (match.differences.size() > kMostReasons)
    explanation.reasons.push_back(fmt::format("{} more inputs differ", match.differences.size() - kMostReasons));
  if (explanation.reasons.empty()) explanation.reasons.emplace_back("the entry is missing from the cache's index");
  return explanation;
}

}  // namespace

std::string request_text(const StoreSearch& search, const SymbolSet& symbol_set) {
  const Target& target = search.destination().target;
  const std::string kernels = symbol_set.kernels.empty() ? "" : list_text(symbol_set.kernels, 3) + " of ";
  return fmt::format("{}{} for {}", kernels, search.recipe().name,
                     target.output == Output::cubin ? arch_name(target) : target_name(target));
}

Explanation explain(const StoreSearch& search, const SymbolSet& symbol_set) {
  const Match hit = search.look(symbol_set);
  if (hit.entry) return {.hit = true, .origin = hit.store->layer->origin(), .key = hit.entry->name};
  return explain_miss(search, search.nearest(symbol_set));
}

void throw_not_cached(const StoreSearch& search, const SymbolSet& symbol_set) {
  const std::string request = request_text(search, symbol_set);
  for (const SearchedStore& store : search.stores()) {
    const std::string damage = store.layer->damage();
    if (!store.policy.is_trusted || damage.empty()) continue;
    throw FormatError(fmt::format("{}. No other store has {}, and it cannot be compiled, since {}.", damage, request,
                                  why_no_compile(search)));
  }
  if (is_toolchain_broken(search)) throw ToolchainError(search.toolchain_problem());
  const std::vector<Match> nearest = search.nearest(symbol_set);
  throw NotCachedError(fmt::format("{} is in no store ({}), and cannot be compiled, since {}.{}", request,
                                   fmt::join(explain_miss(search, nearest).reasons, "; "), why_no_compile(search),
                                   nearest_entries_text(nearest)));
}

}  // namespace cukiln
