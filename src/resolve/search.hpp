// The stores, as one program sees them for one destination: finding its entries there, and putting new ones in.
#pragma once

#include <map>
#include <optional>

#include "cache/match.hpp"
#include "resolve/configuration.hpp"
#include "resolve/recipe.hpp"
#include "source/places.hpp"
#include "util/sync.hpp"

namespace cukiln {

/// An entry, and where it came from.
struct Found {
  EntryPtr entry;
  Origin origin = Origin::compiled;
  /// False if the disk cache would not take a new entry.
  bool is_kept = true;
  /// False if a remote store lacks the entry and would not take it. Only a build ahead of time finds that out.
  bool is_shared = true;
  /// Only for an entry from a batch: how long that took to get it.
  Clock::duration time_in_batch = {};
};

/// It fixes the settings, the stores and the compiler as it is made. One thread uses it.
class StoreSearch {
 public:
  StoreSearch(const Recipe& recipe, const Destination& destination, Purpose purpose = Purpose::use);

  /// A hit, which is counted and copied to the nearer stores; or nothing.
  std::optional<Found> find(const SymbolSet& symbol_set);

  /// `find`, in only the stores where another thread or process of this machine would have put a compile.
  std::optional<Found> find_local(const SymbolSet& symbol_set);

  /// What `find` would give, with no effect on the stores. Its entry is null on a miss.
  [[nodiscard]] Match look(const SymbolSet& symbol_set) const { return find_hit(stores_, query(symbol_set)); }

  /// The entries that come closest to being a hit, nearest first.
  [[nodiscard]] std::vector<Match> nearest(const SymbolSet& symbol_set) const {
    return find_nearest(stores_, query(symbol_set));
  }

  /// Gives a new entry to every writable store.
  Found publish(EntryPtr entry);

  /// Gives the entry to each remote store that lacks it, and returns `found` with `is_shared` set.
  Found share(Found found);

  /// Makes the entry of this name a miss, until one of that name is published.
  void exclude(const std::string& entry_name);

  /// Whether one of these kernels of `entry` has state, which it must share with those that were declared with it.
  [[nodiscard]] bool needs_whole_group(const Entry& entry, const SymbolSet& symbol_set) const;

  /// Why an entry that holds `symbol_set` will not do for this program; empty if it will.
  [[nodiscard]] std::string reason_to_reject(const Entry& entry, const SymbolSet& symbol_set) const;

  /// The digest of an input as it is now: empty where there is no file, and nothing if it is not checked here.
  [[nodiscard]] std::optional<std::string> digest_at(const std::string& path) const;

  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  [[nodiscard]] const Destination& destination() const { return destination_; }
  [[nodiscard]] Purpose purpose() const { return purpose_; }
  [[nodiscard]] Configuration& configuration() const { return *configuration_; }
  [[nodiscard]] const SearchedStores& stores() const { return stores_; }

  /// The compiler that a miss would use; null if there is none.
  [[nodiscard]] const Toolchain* toolchain() const { return toolchain_.get(); }
  /// Why the compiler that was asked for cannot be used; otherwise empty.
  [[nodiscard]] const std::string& toolchain_problem() const { return toolchain_problem_; }
  [[nodiscard]] bool can_compile() const { return toolchain_ && configuration_->settings().on_miss != OnMiss::never; }
  /// Null unless line information is to name the files as they lie on this machine.
  [[nodiscard]] const SourcePlaces* places() const { return places_ ? &*places_ : nullptr; }

  /// The time since it was made, which is what a log gives for a load.
  [[nodiscard]] Clock::duration age() const { return Clock::now() - start_; }

  /// `text` with its virtual paths replaced by the ones that the user knows.
  [[nodiscard]] std::string display(std::string text) const;

 private:
  [[nodiscard]] bool needs_places() const;
  [[nodiscard]] std::span<const fs::path> toolchain_dirs() const;
  [[nodiscard]] Query query(const SymbolSet& symbol_set) const;
  std::optional<Found> find_in(std::span<const SearchedStore> stores, const SymbolSet& symbol_set);
  void write(const SearchedStore& store, Found& found);

  Clock::time_point start_ = Clock::now();
  const Recipe& recipe_;
  Destination destination_;
  Purpose purpose_;
  std::shared_ptr<Configuration> configuration_;
  SearchedStores stores_;
  std::shared_ptr<const Toolchain> toolchain_;
  std::string toolchain_problem_;
  std::optional<SourcePlaces> places_;
  std::vector<std::string> excluded_;
  /// Whether a store has the entry of a name, where that has been found out.
  std::map<std::pair<const Layer*, std::string>, bool> is_held_;
};

}  // namespace cukiln
