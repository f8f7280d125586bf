#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "source/source_file.hpp"

namespace cukiln {

/// What a snapshot has at a path.
struct Pinned {
  /// Null if there is no file.
  SourcePtr file;
  /// Equal for all the paths of one file, which is what `#pragma once` goes by.
  std::string identity;
};

class Snapshot;

/// Where the files of a program lie.
struct SourceTree {
  /// The program's name, whose last part the compiler sees as the name of the source.
  std::string name;
  SourcePtr source;
  /// Absolute; empty for a source that was given as text.
  fs::path source_path = {};
  /// Absolute.
  std::vector<fs::path> include_dirs = {};
  std::map<std::string, SourcePtr> headers = {};
  /// Files of the user's that were read elsewhere, by virtual path.
  std::map<std::string, Pinned> known = {};
  /// Those are all of the user's files, and none is read from disk.
  bool is_closed = false;
  /// Of the programs that it is linked with, whose paths it has behind `link_root`.
  std::vector<std::shared_ptr<Snapshot>> links = {};
};

/// A program's view of the filesystem, by virtual path. Each path is read once and then stays as it was, so that what
/// is checked against a store is what gets compiled. Any thread may use it.
class Snapshot {
 public:
  /// Reads the user's headers that the source and `pre_includes` name, and those that they name.
  Snapshot(SourceTree tree, std::span<const std::string> pre_includes);

  [[nodiscard]] const SourceTree& tree() const { return tree_; }

  /// The virtual path of the source.
  [[nodiscard]] const std::string& main_path() const { return main_path_; }

  /// The virtual roots of the user's headers, in the order of the search.
  [[nodiscard]] std::vector<std::string> roots() const;

  /// The source and the headers that were read as the snapshot was made, nearest first.
  [[nodiscard]] const std::vector<SourcePtr>& named_files() const { return named_files_; }

  /// Each virtual path by which one of those headers was reached.
  [[nodiscard]] const std::set<std::string>& named_paths() const { return named_paths_; }

  /// Each virtual path at which one of them was looked for in vain.
  [[nodiscard]] const std::set<std::string>& absent_paths() const { return absent_paths_; }

  /// The header in memory that stands at a virtual path; null if none does.
  [[nodiscard]] const std::pair<const std::string, SourcePtr>* header_at(std::string_view path) const;

  /// A digest of `named_files`, and of those of the linked programs.
  [[nodiscard]] const std::string& named_digest() const { return named_digest_; }

  /// The file at a virtual path. One that cannot be read, or is one too many, is a `CompileError`.
  Pinned read(const std::string& path, std::span<const fs::path> toolchain_dirs = {});

  /// `text` with its virtual paths replaced by the ones that the user knows.
  [[nodiscard]] std::string display(std::string text, std::span<const fs::path> toolchain_dirs = {}) const;

 private:
  void read_named_headers(std::span<const std::string> pre_includes);
  [[nodiscard]] std::optional<fs::path> locate(std::string_view path, std::span<const fs::path> toolchain_dirs) const;
  Pinned pin(const std::string& path, const fs::path& location);

  SourceTree tree_;
  std::string main_path_;
  std::vector<SourcePtr> named_files_;
  std::set<std::string> named_paths_;
  std::set<std::string> absent_paths_;
  std::string named_digest_;
  /// By virtual path for the user's files, and by real path for the toolchain's, which may be swapped for another.
  std::unordered_map<std::string, Pinned> pins_;
  std::unordered_map<std::string, SourcePtr> by_identity_;
  std::size_t file_count_ = 0;
};

}  // namespace cukiln
