#pragma once

#include <cukiln/store.hpp>
#include <optional>

#include "cache/eviction.hpp"
#include "cache/folder.hpp"

namespace cukiln {

/// A cache folder as a store. Any number of processes may share it, with or without working locks.
class DiskStore final : public Store {
 public:
  /// After this long, a scratch file's writer is taken for dead.
  static constexpr std::chrono::minutes kScratchLife{10};

  /// With no `cap`, the folder is only read.
  DiskStore(const fs::path& dir, std::optional<Usage> cap) : folder_(dir), cap_(cap) {}

  std::vector<std::string> list(const std::string& id) override;
  std::optional<std::string> get(const std::string& name) override;
  void put(const std::string& name, const std::vector<std::string>& ids, const std::string& entry) override;
  void touch(const std::string& name) override;
  void discard(const std::string& name) override;

  /// The file that processes lock while they compile `key`, with its folder made if that can be done.
  [[nodiscard]] fs::path lock_path(const std::string& key) const;

  /// Where generated source is kept for profilers.
  [[nodiscard]] fs::path sources_dir() const { return folder_.sources_dir(); }

 private:
  void mark(const std::string& id, const std::string& name) const;

  CacheFolder folder_;
  std::optional<Usage> cap_;
};

/// The user's own cache folder, made if need be. If there is none that only they control, this is a
/// `std::runtime_error` that says why: what it holds would run on their GPU.
fs::path default_cache_dir();

}  // namespace cukiln
