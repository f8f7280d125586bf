// These use the system calls directly, so that each failure has its `errno`, and no descriptor leaks to a helper.
#include "util/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <span>
#include <system_error>

#include "util/codec.hpp"
#include "util/digest.hpp"
#include "util/private_file.hpp"
#include "util/watchdog.hpp"

namespace cukiln {
namespace {

constexpr std::string_view kScratchSuffix = ".cukiln-tmp";

// A large file moves in pieces, so that the watchdog can tell a slow filesystem from one that hangs.
constexpr std::size_t kPieceBytes = std::size_t{1} << 20;

// Reads until `buffer` is full or the file ends, and returns the number of bytes read.
std::size_t read_into(std::span<char> buffer, const Fd& file, const fs::path& path) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const ssize_t count = ::read(file.get(), &buffer[filled], std::min(buffer.size() - filled, kPieceBytes));
    note_progress();
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw_errno(path);
    if (count > 0) filled += static_cast<std::size_t>(count);
  }
  return filled;
}

// Asking for all the pages of a large buffer at once is faster than a fault for each. An older kernel ignores this.
void grow(std::string& bytes, std::size_t size) {
  constexpr std::size_t kLarge = std::size_t{128} << 10;
  constexpr int kPopulateForWriting = 23;  // MADV_POPULATE_WRITE, which older C libraries lack
  bytes.reserve(size);
  if (size >= kLarge) {
    const std::size_t past_page_start = reinterpret_cast<std::uintptr_t>(bytes.data()) % ::getpagesize();
    ::madvise(bytes.data() - past_page_start, size + past_page_start, kPopulateForWriting);
  }
  bytes.resize(size);
}

enum class Access : std::uint8_t { by_umask, this_user };

bool is_private(const struct stat& status) {
  return status.st_uid == ::geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<std::string> read_whole(const fs::path& path, std::uint64_t limit, Access access) {
  // O_NONBLOCK keeps a FIFO from holding up the open; it means nothing to a regular file.
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) {
    if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG) return std::nullopt;
    throw_errno(path);
  }
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) throw_errno(path);
  if (!S_ISREG(status.st_mode) || (access == Access::this_user && !is_private(status))) return std::nullopt;

  // The size is only a first guess, since the file may be growing. Room that is left over shows that the end was
  // reached.
  std::string bytes;
  std::size_t filled = 0;
  for (auto size = static_cast<std::size_t>(status.st_size); filled == bytes.size(); size = filled) {
    if (size > limit) throw std::system_error(std::make_error_code(std::errc::file_too_large), path);
    grow(bytes, size + (filled / 2) + 1);
    filled += read_into(std::span(bytes).subspan(filled), file, path);
  }
  bytes.resize(filled);
  return bytes;
}

void write_whole(const fs::path& path, std::string_view bytes, const fs::path& scratch_dir, Access access) {
  std::random_device random;
  const fs::path scratch = scratch_dir / (digest(encode(random(), random(), random())) + std::string(kScratchSuffix));
  Fd file(::open(scratch.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, access == Access::this_user ? 0600 : 0666));
  if (!file) throw_errno(path);
  try {
    write_all(file, bytes, path);
    // NFS reports a full disk or quota only at the close.
    if (::close(file.release()) != 0 || ::rename(scratch.c_str(), path.c_str()) != 0) throw_errno(path);
  } catch (const std::system_error&) {
    ::unlink(scratch.c_str());
    throw;
  }
}

}  // namespace

Fd::Fd(int fd) : fd_(fd) {
  if (fd < 0 || fd > STDERR_FILENO) return;
  fd_ = ::fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  ::close(fd);
}

Fd::~Fd() {
  if (fd_ >= 0) ::close(fd_);
}

void throw_errno(const std::string& subject) { throw std::system_error(errno, std::generic_category(), subject); }

std::optional<std::string> read_file(const fs::path& path, std::uint64_t limit) {
  return read_whole(path, limit, Access::by_umask);
}

std::optional<std::string> read_private_file(const fs::path& path, std::uint64_t limit) {
  return read_whole(path, limit, Access::this_user);
}

void write_all(const Fd& file, std::string_view bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file.get(), bytes.data(), std::min(bytes.size(), kPieceBytes));
    note_progress();
    if (count < 0 && errno != EINTR) throw_errno(path);
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void write_file(const fs::path& path, std::string_view bytes, const fs::path& scratch_dir) {
  write_whole(path, bytes, scratch_dir, Access::by_umask);
}

void write_private_file(const fs::path& path, std::string_view bytes, const fs::path& scratch_dir) {
  write_whole(path, bytes, scratch_dir, Access::this_user);
}

bool is_scratch_name(std::string_view name) {
  return is_digest(name.substr(0, kDigestLength)) && name.substr(kDigestLength) == kScratchSuffix;
}

std::vector<std::string> list_dir(const fs::path& dir) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator it(dir, error); !error && it != fs::directory_iterator(); it.increment(error)) {
    names.push_back(it->path().filename());
    note_progress();
  }
  return names;
}

}  // namespace cukiln
