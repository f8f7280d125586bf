// A change of the settings makes a new configuration, while requests that are under way keep the old one. The memory
// cache and the stores that the application added outlive such a change. This is also where each store gets its policy.
#include "resolve/configuration.hpp"

#include <fmt/format.h>

#include <cukiln/store.hpp>

#include "bundle/reader.hpp"
#include "bundle/trust.hpp"
#include "cache/disk/default_folder.hpp"
#include "cache/memory_layer.hpp"
#include "cache/remote/write_queue.hpp"
#include "cache/reuse_cache.hpp"
#include "cache/store_layer.hpp"
#include "toolchain/nvcc.hpp"
#include "util/child.hpp"
#include "util/log.hpp"
#include "util/sync.hpp"
#include "util/watchdog.hpp"

namespace cukiln {
namespace {

// With a disk behind it, memory only has to hold what is in use.
constexpr std::uint64_t kMemoryBesideDisk = std::uint64_t{256} << 20;

// What came from unsigned stores before CUKILN_TRUST was set stays behind in a cache of its own.
const std::shared_ptr<MemoryLayer>& memory_cache() {
  struct Holder {
    std::shared_ptr<MemoryLayer> of_any_store = std::make_shared<MemoryLayer>();
    std::shared_ptr<MemoryLayer> trusted = std::make_shared<MemoryLayer>();
  };
  return requires_signatures() ? process_wide<Holder>().trusted : process_wide<Holder>().of_any_store;
}

struct AddedStores : std::vector<std::shared_ptr<StoreLayer>> {};

// A search path has bundles, which check their own signatures, and cache folders that are only read.
void add_search_path(const BundleSearchPath& path, SearchedStores& stores) {
  for (std::shared_ptr<Layer>& layer : path.layers()) {
    const bool is_bundle = layer->origin() == Origin::bundle;
    const StorePolicy policy{
        .is_trusted = is_bundle || !requires_signatures(), .is_writable = false, .checks_toolchain = !is_bundle};
    stores.push_back({std::move(layer), policy});
  }
}

void make_private_unless_hung(const fs::path& dir) {
  try {
    run_watched(dir, [dir] { make_private(dir); });
  } catch (const HungError&) {  // NOLINT(bugprone-empty-catch): the store does it, should the mount come back.
  }
}

}  // namespace

std::shared_ptr<Configuration> Configuration::current() {
  using Current = std::shared_ptr<Configuration>;
  const auto settings = current_settings();
  const auto is_up_to_date = [&](const Current& configuration) {
    return configuration && configuration->settings_ == settings;
  };
  if (Current known = *lock_process_wide<Current>(); is_up_to_date(known)) return known;

  // Whichever is left in `other` is destroyed after the lock is let go, since that closes files.
  Current other = std::make_shared<Configuration>(settings);
  memory_cache()->set_capacity(other->disk_ ? kMemoryBesideDisk : settings->cap.bytes);
  const auto current = lock_process_wide<Current>();
  if (!is_up_to_date(*current)) current->swap(other);
  return *current;
}

Configuration::Configuration(std::shared_ptr<const Settings> settings)
    : settings_(std::move(settings)),
      site_bundles_(settings_->bundles),
      remote_layer_(settings_->remote ? open_remote_store(*settings_->remote) : nullptr) {
  if (!settings_->record.empty()) recorder_ = std::make_unique<Recorder>(settings_->record);
  if (settings_->uses_disk) open_disk_cache();
  if (settings_->reuse) reuse_ = std::make_unique<ReuseCache>(disk_, settings_->cap.bytes);
}

void Configuration::open_disk_cache() {
  try {
    const bool is_default = settings_->cache_dir.empty();
    const fs::path dir = is_default ? default_cache_dir() : settings_->cache_dir;
    if (is_default) make_private_unless_hung(dir);
    disk_ = std::make_shared<DiskStore>(dir, settings_->cap, is_default ? Sharing::none : Sharing::by_umask);
    disk_layer_ = std::make_shared<StoreLayer>(disk_, Origin::disk, "the cache " + dir.native());
  } catch (const CancelledError&) {
    throw;
  } catch (const std::runtime_error& error) {
    log_once("no cache", fmt::format("keeping kernels in memory only, since there is no cache folder to trust: {}. "
                                     "CUKILN_CACHE_DIR names another",
                                     error.what()));
  }
}

SearchedStores Configuration::all_stores(const BundleSearchPath& own_bundles, Purpose purpose) const {
  // A build for other processes would only fill this one's memory, unless there is nowhere else to keep its results.
  const bool keeps_in_memory = purpose == Purpose::use || disk_ == nullptr;
  SearchedStores stores{{memory_cache(), {.is_writable = keeps_in_memory, .distance = Distance::process}}};
  if (purpose == Purpose::bundle) {
    const BundleSearchPath older_bundles = *older_bundles_.lock();
    add_search_path(older_bundles, stores);
  }
  add_search_path(site_bundles_, stores);
  add_search_path(own_bundles, stores);
  if (disk_layer_) stores.push_back({disk_layer_, {.distance = Distance::filesystem}});
  if (settings_->remote)
    stores.push_back({remote_layer_,
                      {.is_writable = settings_->remote->mode == StoreMode::read_write,
                       .writes_in_background = true,
                       .distance = Distance::network}});
  if (requires_signatures()) return stores;
  const auto added = lock_process_wide<AddedStores>();
  for (const auto& layer : *added)
    stores.push_back({with_background_writes(layer), {.writes_in_background = true, .distance = Distance::network}});
  return stores;
}

SearchedStores Configuration::stores_for(const Recipe& recipe, Purpose purpose) const {
  if (recipe.has_source()) return all_stores(recipe.bundles, purpose);
  SearchedStores stores;
  add_search_path(recipe.bundles, stores);
  return stores;
}

void Configuration::offer_older_bundles(std::span<const fs::path> paths) {
  BundleSearchPath opened(paths);
  std::swap(*older_bundles_.lock(), opened);
}

void Configuration::publish_tuning(const std::string& key, const std::string& choice) const {
  for (const auto& [layer, policy] : all_stores({}, Purpose::use)) {
    if (policy.is_writable) layer->publish_tuning(key, choice);
  }
}

void Configuration::share_tuning(const std::string& key, const std::string& choice) const {
  std::optional<std::string> stored;
  std::vector<std::shared_ptr<Layer>> lacking;
  for (const auto& [layer, policy] : all_stores({}, Purpose::use)) {
    if (!policy.is_trusted) continue;
    const auto found = layer->tuning(key);
    if (!found && policy.is_writable) lacking.push_back(layer);
    if (!stored) stored = found;
  }
  for (const auto& layer : lacking) layer->publish_tuning(key, stored.value_or(choice));
}

std::shared_ptr<const Toolchain> Configuration::toolchain(Compiler compiler, const Destination& destination) {
  if (compiler == Compiler::nvcc) {
    auto nvcc = settings_->toolchain.nvrtc == "none" ? std::nullopt : find_nvcc(toolchain_search(*settings_));
    return nvcc ? std::make_shared<const Toolchain>(std::move(*nvcc)) : nullptr;
  }
  std::shared_ptr<const std::vector<Toolchain>> known = *toolchains_.lock();
  const Toolchain* chosen = known ? choose_toolchain(*known, destination) : nullptr;
  // A notebook may install NVRTC, or the headers that it lacked, while it runs.
  if (chosen == nullptr || !chosen->is_ideal_for(destination) || !chosen->is_current()) {
    known = std::make_shared<const std::vector<Toolchain>>(find_toolchains(toolchain_search(*settings_), destination));
    chosen = choose_toolchain(*known, destination);
    *toolchains_.lock() = known;
  }
  return chosen == nullptr ? nullptr : std::shared_ptr<const Toolchain>(known, chosen);
}

std::shared_ptr<BundleReader> open_trusted_bundle(const fs::path& path) {
  // It is reading the settings that puts CUKILN_TRUST into effect.
  current_settings();
  auto reader = std::make_shared<BundleReader>(path);
  reader->require_trust();
  return reader;
}

fs::path cache_dir(const Settings& settings) {
  if (!settings.cache_dir.empty()) return settings.cache_dir;
  fs::path dir = default_cache_dir();
  run_watched(dir, [dir] { make_private(dir); });
  return dir;
}

ToolchainSearch toolchain_search(const Settings& settings) {
  ToolchainSearch search = settings.toolchain;
  search.package_dirs.push_back(install_dir().parent_path());
  return search;
}

void add_store(std::shared_ptr<Store> store) {
  if (!store) throw ArgumentError("add_store needs a store");
  const auto stores = lock_process_wide<AddedStores>();
  stores->push_back(std::make_shared<StoreLayer>(std::move(store), Origin::remote,
                                                 fmt::format("the added store {}", stores->size() + 1)));
}

void remove_store(const Store& store) {
  // This copy lets the store be destroyed outside the lock, since that may run the user's code.
  AddedStores before;
  auto stores = lock_process_wide<AddedStores>();
  before = *stores;
  std::erase_if(*stores, [&](const auto& layer) { return &layer->store() == &store; });
  stores.unlock();
  end_writes_to(store);
}

}  // namespace cukiln
