// An item's file is its bytes, followed by a checksum of them and of its key.
//
// Parsed headers become the memory of a compiler, so whoever could write them could run code as this user. Each user
// therefore has items of their own, even in a folder that a team shares.
#include "cache/reuse_cache.hpp"

#include <unistd.h>

#include <algorithm>

#include "util/codec.hpp"
#include "util/digest.hpp"

namespace cukiln {
namespace {

constexpr std::uint64_t kMostInMemory = std::uint64_t{128} << 20;

std::string file_name(const std::string& key) { return reuse_name(digest(encode(::geteuid(), key))); }

std::string checksum(const std::string& key, std::string_view bytes) { return digest(key + digest(bytes)); }

// Takes the checksum off `stored`; nothing if it is wrong.
std::optional<std::string> verified(const std::string& key, std::string stored) {
  if (stored.size() < kDigestLength) return std::nullopt;
  const std::string found = stored.substr(stored.size() - kDigestLength);
  stored.resize(stored.size() - kDigestLength);
  if (found != checksum(key, stored)) return std::nullopt;
  return stored;
}

// Returns what `action` does, or an empty value if the folder fails. Reading or writing the compile's entry reports it.
template <class Action>
auto attempt(const Action& action) {
  try {
    return action();
  } catch (const CancelledError&) {
    throw;
  } catch (const std::exception&) {
    return decltype(action())();
  }
}

}  // namespace

ReuseCache::ReuseCache(std::shared_ptr<DiskStore> disk, std::uint64_t cap)
    : disk_(std::move(disk)), memory_cap_(std::min(cap, kMostInMemory)) {}

std::optional<std::string> ReuseCache::get(const std::string& key) {
  std::optional<std::string> stored = get_from_memory(key);
  if (!stored && disk_) stored = attempt([&] { return disk_->get_private(file_name(key)); });
  return stored ? verified(key, std::move(*stored)) : std::nullopt;
}

void ReuseCache::put(const std::string& key, std::string bytes) {
  bytes += checksum(key, bytes);
  const auto stored = std::make_shared<const std::string>(std::move(bytes));
  in_memory_.lock()->remove_if([&](const Item& item) { return item.key == key; });
  const bool is_on_disk = disk_ && attempt([&] { return disk_->put_private(file_name(key), stored); });
  if (!is_on_disk) put_in_memory({key, stored});
}

void ReuseCache::discard(const std::string& key) {
  in_memory_.lock()->remove_if([&](const Item& item) { return item.key == key; });
  if (disk_) attempt([&] { disk_->discard(file_name(key)); });
}

std::optional<std::string> ReuseCache::get_from_memory(const std::string& key) const {
  auto items = in_memory_.lock();
  const auto found = std::ranges::find(*items, key, &Item::key);
  if (found == items->end()) return std::nullopt;
  items->splice(items->begin(), *items, found);
  const std::shared_ptr<const std::string> bytes = found->bytes;
  items.unlock();
  return *bytes;
}

void ReuseCache::put_in_memory(Item item) const {
  // The list is searched from end to end.
  constexpr std::size_t kMostItems = 256;
  if (item.bytes->size() > memory_cap_) return;
  const auto items = in_memory_.lock();
  items->push_front(std::move(item));
  std::uint64_t bytes = 0;
  const auto first_over_cap = std::ranges::find_if(*items, [&](const Item& kept) {
    bytes += kept.bytes->size();
    return bytes > memory_cap_;
  });
  items->erase(first_over_cap, items->end());
  if (items->size() > kMostItems) items->pop_back();
}

}  // namespace cukiln
