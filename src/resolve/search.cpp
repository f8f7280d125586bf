// What may be read from a store, and what is written to it, follows from the store's policy alone.
#include "resolve/search.hpp"

#include <algorithm>
#include <cukiln/error.hpp>

#include "model/virtual_path.hpp"
#include "resolve/stats.hpp"
#include "resolve/undeployed.hpp"
#include "source/torch_release.hpp"
#include "toolchain/nvcc.hpp"
#include "util/text.hpp"
#include "util/watchdog.hpp"

namespace cukiln {

StoreSearch::StoreSearch(const Recipe& recipe, const Destination& destination, Purpose purpose)
    : recipe_(recipe),
      destination_(destination),
      purpose_(purpose),
      configuration_(Configuration::current()),
      stores_(configuration_->stores_for(recipe, purpose)) {
  try {
    if (recipe.has_source()) toolchain_ = configuration_->toolchain(recipe.key.compiler, destination);
  } catch (const ToolchainError& error) {
    // A bundle may still serve.
    toolchain_problem_ = error.what();
  }
  if (!needs_places()) return;
  SourcePlaces::KeepText keep_text;
  if (const DiskStore* disk = configuration_->disk()) keep_text = std::bind_front(&DiskStore::keep_source, disk);
  places_.emplace(*recipe.snapshot, toolchain_->include_dirs, keep_text);
}

// A bundle goes to other machines, and a recording's files are not on this one.
bool StoreSearch::needs_places() const {
  const std::vector<std::string>& options = recipe_.key.options;
  const bool has_line_info = has(options, "--device-debug") || has(options, "--generate-line-info");
  return has_line_info && can_compile() && purpose_ != Purpose::bundle && !recipe_.snapshot->tree().is_closed;
}

std::span<const fs::path> StoreSearch::toolchain_dirs() const {
  return toolchain_ ? toolchain_->include_dirs : std::span<const fs::path>();
}

std::string StoreSearch::display(std::string text) const {
  return recipe_.snapshot->display(std::move(text), toolchain_dirs());
}

std::optional<Found> StoreSearch::find(const SymbolSet& symbol_set) { return find_in(stores_, symbol_set); }

std::optional<Found> StoreSearch::find_local(const SymbolSet& symbol_set) {
  SearchedStores local = stores_;
  std::erase_if(local, [](const SearchedStore& store) {
    return !store.policy.is_writable || store.policy.distance == Distance::network;
  });
  return find_in(local, symbol_set);
}

std::optional<Found> StoreSearch::find_in(std::span<const SearchedStore> stores, const SymbolSet& symbol_set) {
  const WatchedSpan span;
  const Match match = find_hit(stores, query(symbol_set));
  if (!match.entry) return std::nullopt;
  const auto& [layer, policy] = *match.store;
  // A compiler that was asked for and is broken must not pass for none, or an entry of any other would do.
  if (!toolchain_problem_.empty() && policy.checks_toolchain) throw ToolchainError(toolchain_problem_);
  layer->touch(match.entry->name);
  count_in_stats(layer->origin());

  Found found{match.entry, layer->origin()};
  if (!policy.checks_toolchain) return found;
  is_held_[{layer.get(), match.entry->name}] = true;
  for (const SearchedStore& store : stores_) {
    if (store.policy.distance < policy.distance) write(store, found);
  }
  return found;
}

void StoreSearch::write(const SearchedStore& store, Found& found) {
  if (!store.policy.is_writable) return;
  const bool is_taken = store.layer->publish(found.entry);
  if (store.policy.distance == Distance::filesystem) found.is_kept = is_taken;
  if (!store.policy.writes_in_background) is_held_[{store.layer.get(), found.entry->name}] = is_taken;
}

Found StoreSearch::publish(EntryPtr entry) {
  std::erase(excluded_, entry->name);
  Found found{std::move(entry), Origin::compiled};
  for (const SearchedStore& store : stores_) write(store, found);
  return found;
}

Found StoreSearch::share(Found found) {
  // A bundle's entry may be of another release, and so never be a hit in a cache.
  if (purpose_ == Purpose::bundle || found.origin == Origin::bundle) return found;
  for (const auto& [layer, policy] : stores_) {
    if (policy.distance != Distance::network) continue;
    const auto [is_held, is_unknown] = is_held_.try_emplace({layer.get(), found.entry->name});
    if (is_unknown) is_held->second = layer->publish_if_absent(found.entry);
    if (!is_held->second) found.is_shared = false;
  }
  return found;
}

// A new build replaces the entry in the other stores, but memory keeps the first of a name.
void StoreSearch::exclude(const std::string& entry_name) {
  excluded_.push_back(entry_name);
  for (const auto& [layer, policy] : stores_) {
    if (policy.distance == Distance::process) layer->discard(entry_name);
  }
}

bool StoreSearch::needs_whole_group(const Entry& entry, const SymbolSet& symbol_set) const {
  return std::ranges::any_of(symbol_set.kernels, [&](const std::string& name) {
    const KernelRecord& kernel = *entry.kernel(name);
    return kernel.has_state() && recipe_.is_in_group(kernel);
  });
}

std::string StoreSearch::reason_to_reject(const Entry& entry, const SymbolSet& symbol_set) const {
  if (has(excluded_, entry.name)) return "the driver has refused the entry's code";
  if (purpose_ == Purpose::bundle && entry.requested != symbol_set) return "the entry was compiled with other kernels";
  if (!needs_whole_group(entry, symbol_set) || entry.holds({.kernels = recipe_.group})) return {};
  return "the entry lacks some of the kernels that were declared together, and that share its variables";
}

std::optional<std::string> StoreSearch::digest_at(const std::string& path) const {
  if (path == kPlacesPath) {
    if (places_) return places_->digest();
    // An entry that names this machine's paths must not go into a bundle.
    if (purpose_ == Purpose::bundle) return "";
    return std::nullopt;
  }
  if (!recipe_.has_source()) {
    const std::vector<Input>& headers = recipe_.snapshot->tree().variant;
    const auto header = std::ranges::find(headers, path, &Input::path);
    return header == headers.end() ? std::nullopt : std::optional(header->digest);
  }
  try {
    if (path == kLinkerPath) return Linker::of(*toolchain_).digest();
    if (auto found = digest_of_tool_input(path)) return found;
    return recipe_.snapshot->digest_at(path, toolchain_dirs());
  } catch (const Error&) {
    // It matches no entry. The compile will say what is wrong with it, if it is still needed.
    return "unreadable";
  }
}

Query StoreSearch::query(const SymbolSet& symbol_set) const {
  CompilerRecord compiler;
  if (toolchain_) compiler = {.version = toolchain_->version, .build_id = toolchain_->build_id};
  return {.program = recipe_.key,
          .symbol_set = symbol_set,
          .destination = destination_,
          .compiler = std::move(compiler),
          .can_compile = can_compile(),
          .must_equal_new_build = purpose_ == Purpose::bundle,
          .digest_at = [this](const std::string& path) { return digest_at(path); },
          .may_differ_in_bundle =
              [this](const Input& input) { return lacks_torch_release(recipe_.snapshot->tree(), input); },
          .reason_to_reject = [this, symbol_set](const Entry& entry) { return reason_to_reject(entry, symbol_set); },
          .are_headers_undeployed =
              [this](const Entry& entry) {
                return are_headers_undeployed(*recipe_.snapshot, entry.inputs, toolchain_dirs());
              }};
}

}  // namespace cukiln
