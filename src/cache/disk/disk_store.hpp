// A cache folder as a store.
#pragma once

#include <cukiln/store.hpp>
#include <memory>
#include <optional>

#include "cache/disk/eviction.hpp"
#include "cache/disk/folder.hpp"

namespace cukiln {

/// Who may use a cache folder.
enum class Sharing : std::uint8_t {
  /// Anyone whom the umask allows.
  by_umask,
  /// Only this user; see `make_private`.
  none,
};

/// Any number of processes may share the folder, with or without working locks. All work on it is under the watchdog,
/// so a mount that hangs gives a `HungError`.
class DiskStore final : public Store {
 public:
  /// After this long, a scratch file is assumed to be left over from a process that died.
  static constexpr std::chrono::minutes kScratchLife{10};

  /// With no `cap`, the folder is only read.
  DiskStore(const fs::path& dir, std::optional<Usage> cap, Sharing sharing = Sharing::by_umask)
      : dir_(dir), folder_(dir), cap_(cap), sharing_(sharing) {}

  std::vector<std::string> list(const std::string& id) override;
  std::optional<std::string> get(const std::string& name) override;
  void put(const std::string& name, const std::vector<std::string>& ids, const std::string& entry) override;
  void touch(const std::string& name) override;
  void discard(const std::string& name) override;

  /// An item of reusable work, which this marks as used; nothing unless only this user can have written it.
  [[nodiscard]] std::optional<std::string> get_private(const std::string& name) const;

  /// Stores such an item. Returns false if it would take so much of the cap that it pushed the entries out.
  [[nodiscard]] bool put_private(const std::string& name, std::shared_ptr<const std::string> bytes) const;

  [[nodiscard]] const fs::path& dir() const { return dir_; }

  /// The file that processes lock while they compile `key`, with its folder made if that can be done.
  [[nodiscard]] fs::path lock_path(const std::string& key) const;

  /// Keeps generated source for profilers, within the cap, and returns its path. A failure is only logged.
  [[nodiscard]] fs::path keep_source(const std::string& file_name, const std::string& text) const;

 private:
  /// `action`, preceded by a check that the folder is fit for use.
  template <class Action>
  auto checked(Action action) const;

  fs::path dir_;
  CacheFolder folder_;
  std::optional<Usage> cap_;
  Sharing sharing_;
};

}  // namespace cukiln
