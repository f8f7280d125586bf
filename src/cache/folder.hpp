// The layout of a cache folder. All of it lies in one subfolder, so that cukiln owns nothing else:
//
//   cukiln-v1/entries/<shard>/<name>        an entry; its time is that of its last use
//   cukiln-v1/index/<shard>/<id>/<name>     an empty file that says the entry is filed under the id
//   cukiln-v1/locks/<digest>                there while a process compiles
//   cukiln-v1/sources/<digest>/<name>       generated source that line info names
//   cukiln-v1/tmp/                          files being written
//   cukiln-v1/usage                         the bytes and entries in each shard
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

/// An entry's file.
struct StoredEntry {
  std::string name;
  std::uint64_t bytes = 0;
  std::chrono::system_clock::time_point used;
};

/// Only files with the names that cukiln gives are ever listed or removed, and no link is followed to do so.
class CacheFolder {
 public:
  static constexpr unsigned kShards = 256;

  explicit CacheFolder(const fs::path& dir);

  static unsigned shard_of(std::string_view name);

  [[nodiscard]] fs::path entry_path(std::string_view name) const;
  [[nodiscard]] fs::path index_dir(std::string_view id) const;
  [[nodiscard]] fs::path locks_dir() const { return root_ / "locks"; }
  [[nodiscard]] fs::path scratch_dir() const { return root_ / "tmp"; }
  [[nodiscard]] fs::path sources_dir() const { return root_ / "sources"; }
  [[nodiscard]] fs::path usage_path() const { return root_ / "usage"; }

  /// Those that have a folder.
  [[nodiscard]] std::bitset<kShards> shards() const;
  /// The names of one shard's entries.
  [[nodiscard]] std::vector<std::string> names_in(unsigned shard) const;
  [[nodiscard]] std::vector<StoredEntry> entries_in(unsigned shard) const;
  [[nodiscard]] std::vector<StoredEntry> all_entries() const;

  /// Removes an entry and its marks in the index. Returns whether it is gone.
  bool remove(const std::string& name) const;

  /// Removes the scratch files that writers left when they died, if they are older than `age`.
  void sweep_scratch(std::chrono::seconds age) const;

  /// Removes generated source that is older than `age`. The next program to need it writes it again.
  void sweep_sources(std::chrono::seconds age) const;

  /// Removes marks that have no entry and locks that have no holder. It reads the whole index.
  void sweep_index() const;

 private:
  fs::path root_;
};

/// Makes a folder and its parents, with the umask's mode; a failure is a `std::system_error`.
void make_dirs(const fs::path& dir);

}  // namespace cukiln
