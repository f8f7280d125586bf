// The user's folders as they were at one moment, when a program was made.
//
// A path is followed name by name, and what each name led to is kept, so every spelling of a path gives one answer.
// Until `freeze`, answers come from the disk. The compiler may later ask for a name that nobody foresaw: one that only
// its own macros give, or one that CUDA's headers look for in the user's folders. Such a late name is answered from the
// folder's listing, or from the disk if the change times show that it is as it was. Otherwise it is refused.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "source/source_file.hpp"
#include "util/guarded.hpp"

namespace cukiln {

/// What a name in a folder led to.
struct DiskItem {
  /// With no symbolic link in it, and for a folder with a slash at its end. Empty if there was nothing.
  std::string real_path;
  /// The inode of a folder; 0 if it is not known.
  std::uint64_t inode = 0;
  /// The text of a file; null for a folder.
  SourcePtr file;
};

/// Whether the user's own files may name a header that was not foreseen.
enum class LateIncludes : std::uint8_t { none, possible };

/// All that a `DiskView` knows.
struct DiskRecord {
  /// When the view was made, in nanoseconds since 1970.
  std::uint64_t time = 0;
  LateIncludes late_includes = LateIncludes::none;
  /// By the real path of the folder and then the name, which ends in a slash where a folder was wanted.
  std::map<std::string, DiskItem> items;
  /// By the real path of a folder, its sorted names, with a slash after each subfolder's.
  std::map<std::string, std::vector<std::string>> listings;
};

/// Any thread may read from it, but not during `list` or `freeze`.
class DiskView {
 public:
  /// A view of the present, or with `saved` a frozen one of the past.
  explicit DiskView(std::optional<DiskRecord> saved);

  /// Makes `file` what is at `path`, for a file that has been read already.
  void add(const std::string& path, const SourcePtr& file);

  /// Notes which names a folder has, unless they are very many.
  void list(const fs::path& folder);

  /// From now on, every name that has not been read is a late name.
  void freeze(LateIncludes late_includes);

  /// The file at an absolute path. Throws `CompileError` if it cannot be read, or if it is late and may have changed.
  DiskItem read(const std::string& path);

  /// The real path of the folder that holds `path`; empty if there is none.
  std::string real_folder_of(const std::string& path);

  [[nodiscard]] std::size_t file_count() const;
  [[nodiscard]] DiskRecord record() const;

 private:
  struct Tables {
    /// As in `DiskRecord`.
    std::unordered_map<std::string, DiskItem> items;
    std::unordered_map<std::string, SourcePtr> files_by_real_path;
    /// By their paths as they were spelled, which saves following each name again.
    std::unordered_map<std::string, DiskItem> folders;
  };

  DiskItem folder_at(const std::string& path);
  DiskItem item_in(const DiskItem& folder, const std::string& name);
  [[nodiscard]] DiskItem read_late(const DiskItem& folder, const std::string& name) const;
  [[nodiscard]] bool has_changed(const std::string& path) const;
  DiskItem keep(const std::string& key, DiskItem item);

  // These four change only until `freeze`, while one thread has the view.
  bool is_frozen_;
  std::uint64_t time_;
  LateIncludes late_includes_ = LateIncludes::none;
  std::map<std::string, std::vector<std::string>> listings_;

  Guarded<Tables> tables_;
};

}  // namespace cukiln
