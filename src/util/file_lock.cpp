#include "util/file_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "util/log.hpp"

namespace cukiln {
namespace {

constexpr std::chrono::seconds kBeatInterval{1};
constexpr std::chrono::milliseconds kWaitStep{5};

// Each wait ends with a holder that left no result. After this many, queueing costs more than compiling.
constexpr int kMostWaits = 4;

struct flock whole_file() {
  struct flock range{};
  range.l_type = F_WRLCK;
  range.l_whence = SEEK_SET;
  return range;
}

// Opening the file afresh is what makes an NFS client fetch its attributes.
std::int64_t modified_at(const fs::path& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  return file && ::fstat(file.get(), &status) == 0 ? status.st_mtim.tv_sec : 0;
}

}  // namespace

LockResult try_lock(const Fd& file) {
  struct flock range = whole_file();
  if (::fcntl(file.get(), F_SETLK, &range) == 0) return LockResult::taken;
  return errno == EAGAIN || errno == EACCES ? LockResult::busy : LockResult::unsupported;
}

FileLock::~FileLock() {
  if (held_ && is_at_path(held_)) ::unlink(path_.c_str());
}

bool FileLock::is_at_path(const Fd& file) const {
  struct stat ours{};
  struct stat named{};
  return ::fstat(file.get(), &ours) == 0 && ::stat(path_.c_str(), &named) == 0 && ours.st_ino == named.st_ino;
}

bool FileLock::acquire_or_wait(const std::string& subject) {
  if (waits_++ == kMostWaits) return true;
  Fd file(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
  if (!file) return true;
  if (try_lock(file) == LockResult::busy) {
    wait_for_holder(file, subject);
    return false;
  }
  // A holder removes the file before it lets go, so a lock on a file that is gone guards nothing.
  if (!is_at_path(file)) return false;
  held_ = std::move(file);
  heartbeat_.emplace([this] {
    if (Clock::now() - last_beat_ < kBeatInterval) return;
    last_beat_ = Clock::now();
    ::futimens(held_.get(), nullptr);
  });
  return true;
}

void FileLock::wait_for_holder(const Fd& file, const std::string& subject) {
  // Clocks differ between nodes, so the holder's times are compared only with each other.
  std::int64_t beat = 0;
  auto last_change = Clock::now();
  auto last_look = last_change;
  for (;; std::this_thread::sleep_for(kWaitStep)) {
    Heartbeat::tick();
    struct flock holder = whole_file();
    if (::fcntl(file.get(), F_GETLK, &holder) != 0 || holder.l_type == F_UNLCK || !is_at_path(file)) return;
    const auto now = Clock::now();
    if (now - last_look < kBeatInterval) continue;
    last_look = now;
    if (const std::int64_t latest = modified_at(path_); latest != beat) {
      beat = latest;
      last_change = now;
    } else if (now - last_change > kPatience) {
      log_line(fmt::format("the process that is compiling {} has not moved for {} s; going on without it", subject,
                           kPatience.count()));
      if (::unlink(path_.c_str()) != 0 && errno != ENOENT) waits_ = kMostWaits;
      return;
    }
  }
}

}  // namespace cukiln
