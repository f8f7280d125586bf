#include "cache/eviction.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <set>
#include <tuple>

namespace cukiln {
namespace {

constexpr std::size_t kSampleSize = 1024;

// A sample stands for the whole cache only in its oldest part.
constexpr std::size_t kMostFromSample = kSampleSize / 8;

class Ledger {
 public:
  explicit Ledger(const CacheFolder& folder)
      : folder_(folder), file_(::open(folder.usage_path().c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666)) {
    if (!reload()) recount_all();
  }

  bool reload() { return ::pread(file_.get(), shards_.data(), sizeof shards_, 0) == sizeof shards_; }

  // Counts again after writing, since a slower writer's older count may otherwise be the last word.
  void recount(unsigned shard) {
    constexpr int kMostTries = 4;
    for (int tries = 0; tries < kMostTries; ++tries) {
      const std::vector<StoredEntry> entries = folder_.entries_in(shard);
      Usage& usage = shards_.at(shard);
      usage = usage_of(entries);
      if (::pwrite(file_.get(), &usage, sizeof usage, static_cast<off_t>(shard * sizeof usage)) < 0) return;
      if (folder_.names_in(shard).size() == entries.size()) return;
    }
  }

  void recount_all() {
    const std::bitset<CacheFolder::kShards> present = folder_.shards();
    for (unsigned shard = 0; shard < CacheFolder::kShards; ++shard) {
      if (present[shard] || of(shard) != Usage{}) recount(shard);
    }
    // The rest are zeros. Writing them could undo another writer's first count.
    std::ignore = ::ftruncate(file_.get(), sizeof shards_);
  }

  [[nodiscard]] const Usage& of(unsigned shard) const { return shards_.at(shard); }

  [[nodiscard]] Usage total() const {
    return std::accumulate(shards_.begin(), shards_.end(), Usage{}, [](const Usage& sum, const Usage& shard) {
      return Usage{sum.bytes + shard.bytes, sum.entries + shard.entries};
    });
  }

 private:
  const CacheFolder& folder_;
  Fd file_;
  std::array<Usage, CacheFolder::kShards> shards_{};
};

// Removes at most `most` of `entries` while `total` is over `cap`, and returns what went.
Usage evict_oldest(const CacheFolder& folder, std::vector<StoredEntry> entries, Usage total, const Usage& cap,
                   std::size_t most, std::set<unsigned>& changed) {
  std::ranges::sort(entries, {}, &StoredEntry::used);
  Usage removed;
  for (const StoredEntry& entry : entries) {
    if (!total.exceeds(cap) || removed.entries == most) break;
    if (!folder.remove(entry.name)) continue;
    total = {total.bytes - std::min(total.bytes, entry.bytes),
             total.entries - std::min<std::uint64_t>(total.entries, 1)};
    removed = {removed.bytes + entry.bytes, removed.entries + 1};
    changed.insert(CacheFolder::shard_of(entry.name));
  }
  return removed;
}

}  // namespace

Usage usage_of(const std::vector<StoredEntry>& entries) {
  Usage usage{0, entries.size()};
  for (const StoredEntry& entry : entries) usage.bytes += entry.bytes;
  return usage;
}

void admit(const CacheFolder& folder, const std::string& name, const Usage& cap) {
  Ledger ledger(folder);
  ledger.recount(CacheFolder::shard_of(name));
  for (unsigned next = std::random_device()(); ledger.reload(), ledger.total().exceeds(cap);) {
    std::vector<StoredEntry> sample;
    unsigned visited = 0;
    for (; visited < CacheFolder::kShards && sample.size() < kSampleSize; ++visited) {
      const unsigned shard = next++ % CacheFolder::kShards;
      if (ledger.of(shard) == Usage{}) continue;
      const std::vector<StoredEntry> entries = folder.entries_in(shard);
      if (usage_of(entries) != ledger.of(shard)) ledger.recount(shard);
      sample.insert(sample.end(), entries.begin(), entries.end());
    }
    std::erase_if(sample, [&](const StoredEntry& entry) { return entry.name == name; });
    const std::size_t most = visited == CacheFolder::kShards ? sample.size() : kMostFromSample;
    std::set<unsigned> changed;
    if (evict_oldest(folder, std::move(sample), ledger.total(), cap, most, changed).entries == 0) return;
    for (const unsigned shard : changed) ledger.recount(shard);
  }
}

Usage prune(const CacheFolder& folder, const Usage& cap) {
  const std::vector<StoredEntry> entries = folder.all_entries();
  std::set<unsigned> changed;
  const Usage removed = evict_oldest(folder, entries, usage_of(entries), cap, entries.size(), changed);
  Ledger(folder).recount_all();
  return removed;
}

}  // namespace cukiln
