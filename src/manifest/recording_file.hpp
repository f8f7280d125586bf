// The file of a recording, as its writers share it.
//
// Writers take turns through a lock on the file. Whatever rotates it takes no lock, and may rename, remove or truncate
// it at any moment. Each line must follow those that it refers to, so a writer trusts nothing that it remembers: it
// opens the path anew for each append, and reads a line back from where it saw it before it leaves that line out.
#pragma once

#include <sys/stat.h>

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "util/file.hpp"
#include "util/json_codec.hpp"

namespace cukiln {

/// The text of a line of this type.
std::string recording_line(std::string_view type, const Json& body);

/// The line that says which version the lines after it have.
std::string version_line(std::uint32_t version);

/// Lines to append, of which each refers to those before it.
struct RecordingLines {
  /// The lines with the sources' text. It is called only if the file lacks the first of `lines`.
  std::function<std::vector<std::string>()> make_sources;
  std::vector<std::string> lines;
  /// The permissions that the file may keep once it has those sources. It is called only when they are written.
  std::function<mode_t()> allowed_mode;
};

class RecordingFile {
 public:
  explicit RecordingFile(fs::path path) : path_(std::move(path)) {}

  /// Appends those of the lines that the file lacks. Any thread may call it. A failure is a `std::system_error`, or a
  /// `FormatError` if the file is not a recording or is full.
  void append(const RecordingLines& lines);

 private:
  [[nodiscard]] Fd open() const;
  /// Returns false if the file was truncated meanwhile, and nothing has been added.
  bool append_to(const Fd& file, const RecordingLines& lines);
  void check_header(const Fd& file) const;
  /// Indexes what was appended since the last call. Returns whether the file ends in an unfinished line.
  bool catch_up(const Fd& file, const struct stat& status);
  /// Whether the file has `line`. It may set `is_index_stale_`.
  bool holds(const Fd& file, std::string_view line);
  void restrict_mode(const Fd& file, mode_t current, mode_t allowed) const;

  fs::path path_;
  // The rest is guarded by the `KeyedLock` "record".
  /// Where each line of the first `bytes_indexed_` starts, by its digest.
  std::unordered_map<std::string, std::uint64_t> offsets_;
  std::uint64_t bytes_indexed_ = 0;
  ino_t inode_ = 0;
  /// A line was not where the index has it, so the file has been replaced.
  bool is_index_stale_ = false;
};

}  // namespace cukiln
