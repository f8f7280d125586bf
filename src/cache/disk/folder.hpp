// The layout of a cache folder. All of it lies in one subfolder, so that cukiln owns nothing else:
//
//   cukiln-v1/entries/<shard>/<name>            an entry; its time is that of its last use
//   cukiln-v1/index/<shard>/<id>/<name>         a mark: an empty file that says the entry is filed under the id
//   cukiln-v1/locks/<digest>                    there while a process compiles
//   cukiln-v1/reuse/<shard>/<name>              work that later compiles can reuse; its time is as an entry's
//   cukiln-v1/sources/<shard>/<digest>/<name>   generated source that line info names; its time is as an entry's
//   cukiln-v1/tmp/                              files being written
//   cukiln-v1/usage                             the bytes and entries in each shard
//
// A shard is the first two hex digits of a digest.
#pragma once

#include <bitset>
#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "util/file.hpp"

namespace cukiln {

/// Something that counts towards the caps: an entry's file, one of reusable work, or those of one generated source.
struct StoredItem {
  std::string name;
  std::uint64_t bytes = 0;
  std::chrono::system_clock::time_point used;

  [[nodiscard]] bool is_entry() const;
};

/// The name of the item that holds the generated source with this digest.
std::string source_name(std::string_view digest);

/// The name of an item of reusable work.
std::string reuse_name(std::string_view digest);

/// What came of removing an item.
enum class Removal : std::uint8_t {
  failed,
  complete,
  /// It was an entry that is damaged or of another version, so only `sweep_marks` can find its marks.
  marks_left,
};

/// Only files with the names that cukiln gives are ever listed or removed, and no link is followed to do so.
class CacheFolder {
 public:
  static constexpr unsigned kShards = 256;

  explicit CacheFolder(const fs::path& dir);

  static unsigned shard_of(std::string_view name);

  /// The subfolder that holds it all.
  [[nodiscard]] const fs::path& root() const { return root_; }
  /// The file of an entry, or of an item of reusable work.
  [[nodiscard]] fs::path entry_path(std::string_view name) const;
  [[nodiscard]] fs::path index_dir(std::string_view id) const;
  [[nodiscard]] fs::path locks_dir() const { return root_ / "locks"; }
  [[nodiscard]] fs::path scratch_dir() const { return root_ / "tmp"; }
  [[nodiscard]] fs::path source_dir(std::string_view digest) const;
  [[nodiscard]] fs::path usage_path() const { return root_ / "usage"; }

  /// The shards that have a folder.
  [[nodiscard]] std::bitset<kShards> shards() const;
  /// The names of one shard's items.
  [[nodiscard]] std::vector<std::string> names_in(unsigned shard) const;
  [[nodiscard]] std::vector<StoredItem> items_in(unsigned shard) const;
  [[nodiscard]] std::vector<StoredItem> all_items() const;
  /// The items that are entries.
  [[nodiscard]] std::vector<StoredItem> all_entries() const;

  /// Removes an item, with its marks in the index.
  Removal remove(const std::string& name) const;

  /// Removes the scratch files that writers left when they died, if they are older than `age`.
  void sweep_scratch(std::chrono::seconds age) const;

  /// Removes the generated source that 0.1.0 left outside the shards, where no cap would count it.
  void sweep_unsharded_sources() const;

  /// Removes marks that have no entry. It starts at a random shard, and stops after the one in which it has read
  /// `most`.
  void sweep_marks(std::size_t most) const;

  /// Removes locks that have no holder.
  void sweep_locks() const;

 private:
  fs::path root_;
};

/// Makes a folder and its parents, with what the umask leaves of `mode`; a failure is a `std::system_error`.
void make_dirs(const fs::path& dir, fs::perms mode = fs::perms::all);

}  // namespace cukiln
