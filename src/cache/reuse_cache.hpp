// Keeps the compiler's reusable work in the cache folder, or in memory where that cannot take it.
#pragma once

#include <list>
#include <memory>

#include "cache/disk/disk_store.hpp"
#include "model/reuse_store.hpp"
#include "util/guarded.hpp"

namespace cukiln {

class ReuseCache final : public ReuseStore {
 public:
  /// `disk` is null if there is no cache folder. Memory holds no more than `cap` bytes, which is the cache's cap.
  ReuseCache(std::shared_ptr<DiskStore> disk, std::uint64_t cap);

  std::optional<std::string> get(const std::string& key) override;
  void put(const std::string& key, std::string bytes) override;
  void discard(const std::string& key) override;

 private:
  struct Item {
    std::string key;
    std::shared_ptr<const std::string> bytes;
  };

  [[nodiscard]] std::optional<std::string> get_from_memory(const std::string& key) const;
  void put_in_memory(Item item) const;

  std::shared_ptr<DiskStore> disk_;
  std::uint64_t memory_cap_;
  /// The most recently used come first.
  Guarded<std::list<Item>> in_memory_;
};

}  // namespace cukiln
