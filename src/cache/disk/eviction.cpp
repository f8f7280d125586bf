// Eviction must not scan a cache of 50,000 files on each write, and cannot rely on locks, which a shared filesystem may
// lack. So the usage file keeps a count for each of the 256 shards, and a write goes like this:
//   1. It counts its own shard anew, and stores that count.
//   2. If the counts add up to more than the cap, it lists shards from a random one on, until it has a sample.
//   3. It removes the least recently used items of the sample, counts their shards anew, and goes back to step 2.
// A count is always replaced and never adjusted, so a race or a crash leaves an error only until the shard is next
// read.
#include "cache/disk/eviction.hpp"

#include <fcntl.h>
#include <sys/stat.h>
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

// Only the oldest part of a sample is likely to be old in the whole cache too.
constexpr std::size_t kMostFromSample = kSampleSize / 8;

// How much of the index is searched for the marks of each evicted entry that could not be read. In a small cache that
// is all of it; in a large one, each search also finds what the earlier ones missed.
constexpr std::size_t kMarksSearched = 2048;

using Time = std::chrono::system_clock::time_point;

// The usage file, and this process's copy of its counts.
class UsageFile {
 public:
  explicit UsageFile(const CacheFolder& folder)
      : folder_(folder), file_(::open(folder.usage_path().c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666)) {
    if (!reload()) recount_all();
  }

  bool reload() { return ::pread(file_.get(), shards_.data(), sizeof shards_, 0) == sizeof shards_; }

  // It checks the shard again after writing, since it may just have overwritten another process's newer count.
  void recount(unsigned shard) {
    constexpr int kMostTries = 4;
    for (int tries = 0; tries < kMostTries; ++tries) {
      const std::vector<StoredItem> items = folder_.items_in(shard);
      Usage& usage = shards_.at(shard);
      usage = usage_of(items);
      if (::pwrite(file_.get(), &usage, sizeof usage, static_cast<off_t>(shard * sizeof usage)) < 0) return;
      if (folder_.names_in(shard).size() == items.size()) return;
    }
  }

  void recount_all() {
    const std::bitset<CacheFolder::kShards> present = folder_.shards();
    for (unsigned shard = 0; shard < CacheFolder::kShards; ++shard) {
      if (present[shard] || of(shard) != Usage{}) recount(shard);
    }
    // Growing the file makes the other counts zero. Writing those zeros could undo another writer's first count.
    std::ignore = ::ftruncate(file_.get(), sizeof shards_);
  }

  [[nodiscard]] const Usage& of(unsigned shard) const { return shards_.at(shard); }

  [[nodiscard]] Usage total() const {
    return std::accumulate(shards_.begin(), shards_.end(), Usage{}, [](const Usage& sum, const Usage& shard) {
      return Usage{.bytes = sum.bytes + shard.bytes, .entries = sum.entries + shard.entries};
    });
  }

  // The time by the clock that dates the files, which on a shared filesystem is not this machine's.
  [[nodiscard]] Time now() const {
    struct stat status{};
    if (::futimens(file_.get(), nullptr) != 0 || ::fstat(file_.get(), &status) != 0) return Time::clock::now();
    return Time::clock::from_time_t(status.st_mtim.tv_sec);
  }

 private:
  const CacheFolder& folder_;
  Fd file_;
  std::array<Usage, CacheFolder::kShards> shards_{};
};

// A time in the future comes from a wrong clock or from a copy, and says nothing of use. Such an item goes first,
// unless a hit has corrected its time.
void sort_oldest_first(std::vector<StoredItem>& items, Time now) {
  constexpr std::chrono::minutes kClockTolerance{1};
  std::ranges::sort(items, {}, [&](const StoredItem& item) {
    const bool is_plausible = item.used <= now + kClockTolerance;
    return std::pair(is_plausible, item.used);
  });
}

// Removes `candidates` in order while `total` is over `cap`, but no more than `most`. Returns those that went.
std::vector<StoredItem> evict(const CacheFolder& folder, const std::vector<StoredItem>& candidates, Usage total,
                              const Usage& cap, std::size_t most) {
  std::vector<StoredItem> removed;
  std::size_t with_marks_left = 0;
  for (const StoredItem& item : candidates) {
    if (!total.exceeds(cap) || removed.size() == most) break;
    const Removal removal = folder.remove(item.name);
    if (removal == Removal::failed) continue;
    if (removal == Removal::marks_left) ++with_marks_left;
    const Usage freed = usage_of({&item, 1});
    total.bytes -= std::min(total.bytes, freed.bytes);
    total.entries -= std::min(total.entries, freed.entries);
    removed.push_back(item);
  }
  if (with_marks_left > 0) folder.sweep_marks(with_marks_left * kMarksSearched);
  return removed;
}

struct Sample {
  std::vector<StoredItem> items;
  bool is_whole_cache = false;
};

// Lists shards from `next_shard` on, which it advances, and corrects any of their counts that are wrong.
Sample take_sample(const CacheFolder& folder, UsageFile& counts, unsigned& next_shard) {
  Sample sample;
  unsigned visited = 0;
  for (; visited < CacheFolder::kShards && sample.items.size() < kSampleSize; ++visited) {
    const unsigned shard = next_shard++ % CacheFolder::kShards;
    if (counts.of(shard) == Usage{}) continue;
    const std::vector<StoredItem> items = folder.items_in(shard);
    if (usage_of(items) != counts.of(shard)) counts.recount(shard);
    sample.items.insert(sample.items.end(), items.begin(), items.end());
  }
  sample.is_whole_cache = visited == CacheFolder::kShards;
  return sample;
}

}  // namespace

Usage usage_of(std::span<const StoredItem> items) {
  Usage usage;
  for (const StoredItem& item : items) {
    usage.bytes += item.bytes;
    if (item.is_entry()) ++usage.entries;
  }
  return usage;
}

void admit(const CacheFolder& folder, const std::string& name, const Usage& cap) {
  UsageFile counts(folder);
  counts.recount(CacheFolder::shard_of(name));
  unsigned next_shard = std::random_device()();
  while (true) {
    counts.reload();
    if (!counts.total().exceeds(cap)) return;
    Sample sample = take_sample(folder, counts, next_shard);
    std::erase_if(sample.items, [&](const StoredItem& item) { return item.name == name; });
    sort_oldest_first(sample.items, counts.now());
    const std::size_t most = sample.is_whole_cache ? sample.items.size() : kMostFromSample;
    std::set<unsigned> changed;
    for (const StoredItem& item : evict(folder, sample.items, counts.total(), cap, most))
      changed.insert(CacheFolder::shard_of(item.name));
    if (changed.empty()) return;
    for (const unsigned shard : changed) counts.recount(shard);
  }
}

Usage prune(const CacheFolder& folder, const Usage& cap) {
  UsageFile counts(folder);
  std::vector<StoredItem> items = folder.all_items();
  sort_oldest_first(items, counts.now());
  const Usage removed = usage_of(evict(folder, items, usage_of(items), cap, items.size()));
  counts.recount_all();
  return removed;
}

}  // namespace cukiln
