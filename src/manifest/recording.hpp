// A recording is a file of JSON objects, one to a line, which docs/formats.md describes too. Each has a `type`:
//
//   recording   the format's version
//   file        the text of a source or header, by its digest
//   program     a program's key, and the digest at each virtual path that it reads
//   kernel      a kernel that was used, with its constants, its target and the GPU
//   tuning      a choice that autotuning made
//
// It holds the sources, so it needs nothing else to replay. A line refers only to lines before it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "manifest/plan.hpp"
#include "model/entry.hpp"

namespace cukiln {

inline constexpr std::uint32_t kRecordingVersion = 1;

/// Reads the text of the recording at `path`.
Plan parse_recording(std::string_view text, const fs::path& path);

/// One use of a kernel.
struct Use {
  Snapshot& snapshot;
  /// The program's `kernels` and `archs`.
  const std::vector<std::string>& group;
  const std::vector<Target>& targets;
  /// What served it.
  const Entry& entry;
  Contents contents;
  Target target;
  /// Empty where a target was named.
  std::string gpu;
};

/// Appends to a recording that other processes may share. A line that the file has is not written again. A failure is
/// logged once, and stops nothing.
class Recorder {
 public:
  explicit Recorder(fs::path path) : path_(std::move(path)) {}

  void note(const Use& use);
  void note_tuning(const std::string& key, const std::string& choice);

 private:
  /// `make_lines` is called only if this process has not noted `topic` before.
  void append_once(const std::string& topic, const std::function<std::vector<std::string>()>& make_lines);
  void append(const std::vector<std::string>& lines);

  fs::path path_;
  /// Digests: of the topics noted, and of the lines in the first `bytes_read_` of the file.
  std::unordered_set<std::string> known_;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace cukiln
