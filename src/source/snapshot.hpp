// A program's files under the virtual paths by which the compiler asks for them, as they were when it was made.
//
// A program may be compiled long after it is made, and more than once, so an edit on disk in between must not reach it.
// A snapshot therefore reads the user's headers at once, and answers each later lookup from what it kept. The
// toolchain's headers are read at their first lookup. model/virtual_path.hpp says what a virtual path is.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/request.hpp"
#include "source/disk_view.hpp"
#include "source/host_folders.hpp"
#include "source/includes.hpp"
#include "source/source_file.hpp"
#include "util/guarded.hpp"

namespace cukiln {

/// What a snapshot has at a path. It is pinned in that every lookup of the path gives the same.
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
  /// The folders of `CPATH`, as they were when the program was made.
  std::vector<fs::path> cpath_dirs = {};
  /// `Options::host_flags`.
  std::vector<std::string> host_flags = {};
  /// The files of a recorded program, by virtual path.
  std::map<std::string, Pinned> known = {};
  /// Whether `known` has all of the user's files, so that none is read from disk.
  bool is_closed = false;
  /// For a program that was saved, what it knew of the disk.
  std::optional<DiskRecord> disk = {};
  /// For a program that has only a bundle, the headers that tell its modules from those of its other variants.
  std::vector<Input> variant = {};
  /// The snapshots of the programs that it is linked with. Their paths appear in this one behind `link_root`.
  std::vector<std::shared_ptr<Snapshot>> links = {};
};

/// The search for one header that the source or a header in memory includes. It happens whatever is on disk.
struct HeaderSearch {
  std::string name;
  HeaderUse::Need need = HeaderUse::Need::always;
  /// The virtual paths that were tried.
  std::vector<std::string> paths = {};
};

/// A program's view of the filesystem, by virtual path. Each path is read once and then stays as it was, so that what
/// is checked against a store is what gets compiled. Any thread may use it.
class Snapshot {
 public:
  /// Reads the user's headers that the source and `pre_includes` name, and those that they name. `flags` are the
  /// compiler's, whose macros may name headers too.
  Snapshot(SourceTree tree, std::span<const std::string> pre_includes, std::span<const std::string> flags);

  [[nodiscard]] const SourceTree& tree() const { return tree_; }

  /// The virtual path of the source.
  [[nodiscard]] const std::string& main_path() const { return main_path_; }

  /// The virtual roots of the user's headers, in the order of the search.
  [[nodiscard]] std::vector<std::string> roots() const;

  /// The source and the headers that were read as the snapshot was made, nearest first.
  [[nodiscard]] const std::vector<SourcePtr>& named_files() const { return named_files_; }

  /// Each virtual path by which one of those headers was reached.
  [[nodiscard]] const std::set<std::string>& named_paths() const { return named_paths_; }

  /// The searches that the source, its pre-includes and the headers in memory start.
  [[nodiscard]] const std::vector<HeaderSearch>& own_searches() const { return own_searches_; }

  /// Whether those files have a `__has_include` of a macro, which `own_searches` may lack.
  [[nodiscard]] bool has_computed_test() const { return has_computed_test_; }

  /// All that has been read of the user's folders, for `SourceTree::disk`.
  [[nodiscard]] DiskRecord disk_record() const { return disk_.record(); }

  /// The header in memory that stands at a virtual path; null if none does.
  [[nodiscard]] const std::pair<const std::string, SourcePtr>* header_at(std::string_view path) const;

  /// A digest of `named_files`, and of those of the linked programs.
  [[nodiscard]] const std::string& named_digest() const { return named_digest_; }

  /// The file at a virtual path. Throws `CompileError` if the file cannot be read, if it passes the limit on the number
  /// of files, or if it was not read as the snapshot was made and may have changed since.
  Pinned read(const std::string& path, std::span<const fs::path> toolchain_dirs = {});

  /// The digest of the file that `read` would give; empty if there is none. A hit needs no more of the toolchain's
  /// headers, so their texts are not kept.
  std::string digest_at(const std::string& path, std::span<const fs::path> toolchain_dirs);

  /// `text` with its virtual paths replaced by the ones that the user knows.
  [[nodiscard]] std::string display(std::string text, std::span<const fs::path> toolchain_dirs = {}) const;

 private:
  class HeaderScan;

  struct ToolchainFiles {
    /// By their paths on disk, since the toolchain may be swapped for another. Absent files are kept too.
    std::unordered_map<std::string, Pinned> by_path;
    std::size_t present_count = 0;
    /// Of the files that only `digest_at` has read.
    std::unordered_map<std::string, std::string> digests;
  };

  void list_folders(LateIncludes late_includes);
  void rename_source_if_taken(const std::string& path);
  [[nodiscard]] Pinned read_recorded(const std::string& path) const;
  [[nodiscard]] Pinned read_flag_file(const std::string& path) const;
  Pinned read_merged(const std::string& path);
  Pinned read_disk(const std::string& location);
  Pinned read_toolchain(const std::string& location);
  [[nodiscard]] std::optional<std::string> locate(std::string_view path,
                                                  std::span<const fs::path> toolchain_dirs) const;
  void check_file_count() const;

  SourceTree tree_;
  DiskView disk_;
  std::string main_path_;
  std::vector<SourcePtr> named_files_;
  std::set<std::string> named_paths_;
  std::string named_digest_;
  /// What `digest_at` gives for each path that was tried as the snapshot was made.
  std::unordered_map<std::string, std::string_view> scanned_digests_;
  std::vector<HeaderSearch> own_searches_;
  bool has_computed_test_ = false;
  /// `SourceTree::known` by normal paths, since another architecture may reach a file by another spelling.
  std::unordered_map<std::string, Pinned> known_by_normal_path_;
  Guarded<ToolchainFiles> toolchain_files_;
  /// Where each file that was found under `kCpathRoot` or `kSystemRoot` lies, by its virtual path.
  Guarded<std::map<std::string, std::string>> merged_locations_;
};

/// Splits "/<include1>/a/b.h" into "/<include1>" and "a/b.h". An absolute path has no root.
std::pair<std::string_view, std::string_view> split_root(std::string_view path);

/// "/<include1>/a.h" for "/<cuda:include1>/a.h".
std::string unborrowed_path(std::string_view path);

/// Whether a virtual path is that of a header of one of `libraries`, in one of the user's include folders.
bool is_header_of(std::span<const HostLibrary> libraries, std::string_view path,
                  const std::function<bool(const std::string& path)>& exists);

/// A virtual path with its `.` and `..` worked out, as far as they stay under its root.
std::string normal_path(std::string_view path);

}  // namespace cukiln
