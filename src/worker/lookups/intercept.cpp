// A library that is preloaded into nvcc and all that it runs. In the host compiler's preprocessor, it passes each
// lookup of a header to the worker, as `FileView` does for NVRTC. Nothing else shows the places where a header was
// looked for and not found. In every other program it changes nothing.
//
// It needs only the C library, since a host compiler may bring a C++ library of its own.

// The checking wrappers would define the same functions.
#undef _FORTIFY_SOURCE

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cukiln/export.hpp>

#include "worker/lookups/protocol.hpp"

namespace cukiln::lookups {
namespace {

bool is_preprocessor = false;
bool has_opened_source = false;

// glibc passes the program's arguments to constructors.
[[gnu::constructor]] void read_arguments(int count, char** words) {
  for (int i = 1; i < count; ++i) {
    if (std::string_view(words[i]) == "-E") is_preprocessor = true;
  }
}

// Fills in the path that stands for `path`. If there is none, it sets `errno` and returns false.
bool look_up(std::string_view path, Packet& answer) {
  if (path.size() >= answer.size()) {
    errno = ENAMETOOLONG;
    return false;
  }
  const int socket = ::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  const bool is_answered = ::connect(socket, reinterpret_cast<const sockaddr*>(&kAddress), sizeof kAddress) == 0 &&
                           ::send(socket, path.data(), path.size(), MSG_NOSIGNAL) > 0 &&
                           ::recv(socket, answer.data(), answer.size(), 0) > 0;
  ::close(socket);
  errno = is_answered ? ENOENT : EIO;
  return is_answered && answer[0] != '\0';
}

int open_file(const char* path, int flags, mode_t mode) {
  if (has_opened_source && (flags & O_ACCMODE) == O_RDONLY) {
    Packet answer{};
    return look_up(path, answer) ? ::openat(AT_FDCWD, answer.data(), flags) : -1;
  }
  if (is_preprocessor && path == kSourcePath) has_opened_source = true;
  return ::openat(AT_FDCWD, path, flags, mode);
}

// clang looks for a header's folder before it looks for the header, so any path in the user's folders that is not a
// file passes for a folder. gcc looks for a precompiled header, of which there are none.
int describe_file(const char* path, struct stat* status) {
  const std::string_view name = path;
  if (!has_opened_source || !name.starts_with(kFolderPrefix) || name.ends_with(".gch"))
    return ::fstatat(AT_FDCWD, path, status, 0);
  Packet answer{};
  if (look_up(name, answer)) return ::fstatat(AT_FDCWD, answer.data(), status, 0);
  if (errno != ENOENT) return -1;
  // clang takes two folders with the same inode number for one, so each gets a number of its own.
  static ino_t folders = 0;
  *status = {};
  status->st_mode = S_IFDIR | 0555;
  status->st_ino = ++folders;
  return 0;
}

}  // namespace
}  // namespace cukiln::lookups

// The C library's functions, as gcc and clang call them. The asm labels keep clear of the system's declarations.
extern "C" {

CUKILN_API int lookup_open(const char* path, int flags, ...) __asm__("open");
CUKILN_API int lookup_open64(const char* path, int flags, ...) __asm__("open64") __attribute__((alias("open")));
CUKILN_API int lookup_stat(const char* path, struct stat* status) __asm__("stat");
CUKILN_API int lookup_stat64(const char* path, struct stat* status) __asm__("stat64");
CUKILN_API int lookup_xstat(int version, const char* path, struct stat* status) __asm__("__xstat");
CUKILN_API int lookup_xstat64(int version, const char* path, struct stat* status) __asm__("__xstat64")
    __attribute__((alias("__xstat")));

int lookup_open(const char* path, int flags, ...) {  // NOLINT(cert-dcl50-cpp): it is the C library's signature.
  const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  std::va_list rest;
  va_start(rest, flags);
  const mode_t mode = creates ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return cukiln::lookups::open_file(path, flags, mode);
}

int lookup_stat(const char* path, struct stat* status) { return cukiln::lookups::describe_file(path, status); }

// It cannot be an alias, since before glibc 2.33 the headers have an inline `stat`.
int lookup_stat64(const char* path, struct stat* status) { return lookup_stat(path, status); }

int lookup_xstat(int /*version*/, const char* path, struct stat* status) { return lookup_stat(path, status); }
}
