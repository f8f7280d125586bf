// A recording is a file of JSON objects, one to a line, which docs/formats.md describes too. Each has a `type`:
//
//   recording   the format's version
//   file        the text of a source or header, by its digest
//   program     a program's key, and the digest at each virtual path that it reads
//   kernel      a kernel that was used, with its constants, its target and the GPU
//   tuning      a choice that autotuning made
//   library     the host code of an extension
//   lazy file   the program of the next lazy file of the packaged extension that the recording lies beside
//
// It holds the sources, so it needs nothing else to replay. A line refers only to lines before it.
//
// Every recording starts as version 1. A further `recording` line raises that ahead of the first line that needs more,
// so releases can share a file.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/plan.hpp"
#include "model/entry.hpp"

namespace cukiln {

inline constexpr std::uint32_t kOldestRecordingVersion = 1;

/// The version that has extensions.
inline constexpr std::uint32_t kRecordingVersion = 2;

/// Reads the recording at `path`, a line at a time. A failure to read is a `std::system_error`.
Plan read_recording(const Fd& file, const fs::path& path);

/// One use of a kernel.
struct Use {
  Snapshot& snapshot;
  /// The program's `kernels` and `archs`.
  const std::vector<std::string>& group;
  const std::vector<Target>& targets;
  /// What served it.
  const Entry& entry;
  SymbolSet symbol_set;
  Target target;
  /// Empty where a target was named.
  std::string gpu;
};

/// A lazy file of an extension.
struct RecordedFile {
  Snapshot& snapshot;
  const ProgramKey& key;
  /// What its flags name.
  const std::vector<Target>& flag_targets;
  /// The virtual paths of the headers that it may read.
  std::set<std::string> paths;
  /// All its kernels, which are built together.
  SymbolSet symbols = {};
};

/// The text of a recording that holds these files with all their kernels, and names no target.
std::string recording_of(const std::vector<RecordedFile>& lazy_files);

/// The lines that add a host library to a recording.
std::vector<std::string> library_lines(const ExtensionLibrary& library);

class RecordingFile;

/// Appends to a recording that other processes may share, and that may be rotated at any time. A line that the file has
/// is not written again. A failure is logged once, and stops nothing.
class Recorder {
 public:
  explicit Recorder(fs::path path);
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  void note(const Use& use);
  /// `sources` are the files on disk that it was built from.
  void note_library(const ExtensionLibrary& library, const std::vector<std::string>& sources);
  void note_tuning(const std::string& key, const std::string& choice);

 private:
  std::unique_ptr<RecordingFile> file_;
};

}  // namespace cukiln
