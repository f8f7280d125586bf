// A bundle's file, which may be overwritten, replaced or removed while it is in use, or lie on a mount that hangs.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "bundle/archive.hpp"
#include "util/file.hpp"

namespace cukiln {

/// How a bundle came to be used.
enum class Discovery : std::uint8_t {
  /// By its path. It holds a descriptor while it has users, so it outlives the removal of its file.
  named,
  /// By listing a folder. There may be more of those than a process has descriptors, so each read opens the file.
  in_folder,
};

/// The zip that a path held at one time. What is wrong with it is a `FormatError`, and a hung mount is a `HungError`.
class BundleFile {
 public:
  BundleFile(fs::path path, Discovery discovery);

  /// A member of at most `limit` bytes.
  [[nodiscard]] std::string read(const std::string& member, std::uint64_t limit) const;

  [[nodiscard]] std::vector<ZipMember> members() const;

  /// Whether the path now holds another file, or other bytes. A path that holds nothing has not changed.
  [[nodiscard]] bool has_changed() const;

  /// Whether the very file that was opened has been written to since. It is for a bundle that was named.
  [[nodiscard]] bool was_overwritten() const;

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] Discovery discovery() const { return discovery_; }

  /// The same for all who have opened the same bytes of the same file.
  [[nodiscard]] const std::string& stamp() const;

 private:
  struct Version;

  /// What the watchdog knows the file by. The bundles of a folder hang together.
  [[nodiscard]] fs::path place() const;

  fs::path path_;
  Discovery discovery_;
  std::shared_ptr<Version> version_;
  /// Null for a bundle in a folder.
  std::shared_ptr<const Fd> descriptor_;
};

}  // namespace cukiln
