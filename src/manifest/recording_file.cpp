// An append goes like this:
//   1. It opens the path, and takes the lock on the file.
//   2. It indexes the lines that others have added since its last append.
//   3. It leaves out each of its own lines that the index has and that can still be read there.
//   4. It writes the rest in one call.
// If the file turns out to have been replaced or truncated on the way, it starts again at step 1.
#include "manifest/recording_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "manifest/lines.hpp"
#include "manifest/recording.hpp"
#include "model/limits.hpp"
#include "util/digest.hpp"
#include "util/file_lock.hpp"
#include "util/log.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

std::string header_line() { return version_line(kOldestRecordingVersion); }

// An editor may have put carriage returns in.
std::string line_digest(std::string_view line) { return digest(line.substr(0, line.find('\r'))); }

}  // namespace

// The type comes first, so that a reader can tell a line that was cut short from one that was never ours.
std::string recording_line(std::string_view type, const Json& body) {
  return fmt::format(R"({{"type":"{}",{})", type, body.dump().substr(1));
}

std::string version_line(std::uint32_t version) { return recording_line("recording", {{"version", version}}); }

void RecordingFile::append(const RecordingLines& lines) {
  const auto deadline = Clock::now() + FileLock::kPatience;
  for (;; Heartbeat::tick()) {
    {
      const KeyedLock keyed_lock("record");
      Fd file = open();
      // Without the lock a line may be written twice, which does no harm.
      const bool may_write = try_lock(file) != LockResult::busy || Clock::now() > deadline;
      if (may_write && append_to(file, lines)) {
        if (::close(file.release()) != 0) throw_errno(path_);
        return;
      }
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// A recording holds the full text of sources, so a new one is its owner's alone.
Fd RecordingFile::open() const {
  std::error_code ignored;
  fs::create_directories(path_.parent_path(), ignored);
  Fd file(::open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file) throw_errno(path_);
  return file;
}

bool RecordingFile::append_to(const Fd& file, const RecordingLines& lines) {
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) throw_errno(path_);
  check_header(file);
  // A device such as /dev/null keeps nothing that could be read back.
  if (!S_ISREG(status.st_mode)) return true;
  // A writer that was killed may have left half a line.
  std::string text = catch_up(file, status) ? "\n" : "";
  const std::size_t empty_size = text.size();
  const auto add = [&](const std::string& line) {
    if (!holds(file, line)) text.append(line).append("\n");
  };
  add(header_line());
  const bool adds_sources = lines.make_sources && !holds(file, lines.lines.front());
  if (adds_sources) std::ranges::for_each(lines.make_sources(), add);
  std::ranges::for_each(lines.lines, add);
  if (is_index_stale_) return false;
  if (text.size() == empty_size) return true;

  const auto size = static_cast<std::uint64_t>(status.st_size);
  if (size + text.size() > limits::kEntryBytes) {
    throw FormatError(
        fmt::format("the recording will be incomplete: {} has reached the limit of {}; move it away to "
                    "begin another",
                    path_.native(), size_text(limits::kEntryBytes)));
  }
  if (adds_sources) restrict_mode(file, status.st_mode, lines.allowed_mode());
  write_all(file, text, path_);
  const off_t start = ::lseek(file.get(), 0, SEEK_CUR) - static_cast<off_t>(text.size());
  const bool was_truncated = start < status.st_size;
  if (!was_truncated) return true;
  // The lines that ours refer to were cut off just before we wrote, so ours are taken back.
  if (::ftruncate(file.get(), start) != 0) throw_errno(path_);
  return false;
}

void RecordingFile::check_header(const Fd& file) const {
  constexpr std::size_t kLongestHeader = 256;
  const std::string start = read_at(file, 0, kLongestHeader, path_);
  const std::string first_line = clean_text(start.substr(0, start.find('\n'))).value_or("?");
  if (header_line().starts_with(trim(first_line))) return;
  throw FormatError(fmt::format("not recording: {} holds something other than a recording of version {}",
                                path_.native(), kOldestRecordingVersion));
}

bool RecordingFile::catch_up(const Fd& file, const struct stat& status) {
  if (is_index_stale_ || status.st_ino != inode_ || static_cast<std::uint64_t>(status.st_size) < bytes_indexed_) {
    offsets_.clear();
    bytes_indexed_ = 0;
    inode_ = status.st_ino;
    is_index_stale_ = false;
  }
  const std::string unfinished =
      for_each_line(file, bytes_indexed_, path_, [this](std::string_view line, std::uint64_t offset) {
        offsets_.insert_or_assign(line_digest(line), offset);
        bytes_indexed_ = offset + line.size() + 1;
      });
  return !unfinished.empty();
}

bool RecordingFile::holds(const Fd& file, std::string_view line) {
  const auto found = offsets_.find(digest(line));
  if (found == offsets_.end()) return false;
  if (read_at(file, found->second, line.size(), path_) != line) is_index_stale_ = true;
  return !is_index_stale_;
}

void RecordingFile::restrict_mode(const Fd& file, mode_t current, mode_t allowed) const {
  if ((current & ~allowed & (S_IRGRP | S_IROTH)) == 0) return;
  if (::fchmod(file.get(), current & allowed) != 0) {
    throw FormatError(fmt::format(
        "the recording will be incomplete: it leaves out a private source, since others can read {}", path_.native()));
  }
  log_line(fmt::format("{} now holds a private source, so those who may not read that source have lost access to it",
                       path_.native()));
}

}  // namespace cukiln
