// Gives NVRTC the caller's files in place of those on disk.
#pragma once

#include <sys/stat.h>

#include <cstdio>
#include <map>
#include <optional>
#include <string>

#include "worker/jobs.hpp"
#include "worker/program/pch_files.hpp"

namespace cukiln {

/// While it lives, every file that this process opens with `fopen` or looks for with `stat` comes from `fetch`, and
/// none from disk. NVRTC reads its includes in just these ways, so it compiles the very bytes that the caller has
/// hashed, resolves includes by its own rules, and shows each place that it looks at.
class FileView {
 public:
  /// `pch` is null unless the compile makes or uses a precompiled header.
  FileView(const NvrtcInput& input, FetchFile fetch, PchFiles* pch);
  ~FileView();
  FileView(const FileView&) = delete;
  FileView& operator=(const FileView&) = delete;

  /// These two answer as `fopen` and `stat` do. `open` gives nothing for a file that is to be written to disk.
  std::optional<std::FILE*> open(const std::string& path, const char* mode);
  int describe(const std::string& path, struct stat& status);

  [[nodiscard]] bool has_pch() const { return pch_ != nullptr; }

 private:
  const FileReply& find(const std::string& path);

  const NvrtcInput& input_;
  FetchFile fetch_;
  PchFiles* pch_;
  std::map<std::string, FileReply> files_;
  std::size_t fetch_count_ = 0;
};

}  // namespace cukiln
