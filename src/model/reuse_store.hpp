// Where a compile leaves work that later compiles can reuse, such as parsed headers.
#pragma once

#include <optional>
#include <string>

namespace cukiln {

/// Its items never leave the machine's cache folder, and any of them may vanish. A fault of the store is never an
/// error: the item is then absent. Any thread may use it.
class ReuseStore {
 public:
  virtual ~ReuseStore() = default;

  /// The very bytes that were put under `key`, which is a digest.
  virtual std::optional<std::string> get(const std::string& key) = 0;
  virtual void put(const std::string& key, std::string bytes) = 0;
  virtual void discard(const std::string& key) = 0;
};

}  // namespace cukiln
