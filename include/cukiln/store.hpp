// The interface to implement for a cache of your own, such as a database that several machines share.
#pragma once

#include <cukiln/export.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace cukiln {

/// A place that keeps cache entries: opaque bytes, each with a name and filed under some ids. Names and ids are short
/// and safe as file names. cukiln verifies all that it reads, and takes an exception for a miss. Calls come from any
/// thread, and `put` usually from one in the background.
class CUKILN_API Store {
 public:
  virtual ~Store() = default;

  /// The names of the entries filed under `id`, the likeliest first.
  virtual std::vector<std::string> list(const std::string& id) = 0;

  /// The entry called `name`, if there is one.
  virtual std::optional<std::string> get(const std::string& name) = 0;

  /// Keeps an entry, in place of any of the same name, and files it under each of `ids`.
  virtual void put(const std::string& name, const std::vector<std::string>& ids, const std::string& entry) = 0;

  /// Called when the entry was a hit, for a store that evicts by last use.
  virtual void touch(const std::string& /*name*/) {}

  /// Called when the entry is damaged, so that the store can delete it.
  virtual void discard(const std::string& /*name*/) {}
};

/// Adds a store behind the disk cache. Its hits have the origin `remote` and are kept locally; compiles are put in it.
CUKILN_API void add_store(std::shared_ptr<Store> store);

/// Takes away a store that `add_store` added. It first waits up to 30 s for the writes to it, and drops the rest.
CUKILN_API void remove_store(const Store& store);

/// Waits up to 30 s for the background writes to added stores and to `CUKILN_REMOTE`. Returns whether they have all
/// ended; one that failed has been logged. Inside a `put` it returns false at once.
CUKILN_API bool flush_stores();

/// The same, for one added store.
CUKILN_API bool flush_store(const Store& store);

/// Flushes, drops the writes that are left, and has each later write made by its caller. `exit` does this. Call it
/// earlier if a store needs something that ends before that, such as an interpreter.
CUKILN_API void stop_background_writes();

}  // namespace cukiln
