// Preloaded, it makes the files under STANDIN_DIR misbehave.
//
// STANDIN_FAULT is "CALL:EFFECT". CALL is one of the functions below, or "any". EFFECT is the number of an error; "0"
// for success without doing anything; or "kill@N" to end the process at the Nth such call. The variables are read at
// each call, so a process can change them as it runs.
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

namespace {

std::string path_of(int fd) {
  std::array<char, 4096> path{};
  return ::readlink(("/proc/self/fd/" + std::to_string(fd)).c_str(), path.data(), path.size() - 1) > 0 ? path.data()
                                                                                                       : "";
}

// What the call returns in place of its work; nothing if it is to go ahead.
std::optional<int> fault(std::string_view call, std::string_view path) {
  const char* dir = std::getenv("STANDIN_DIR");
  const char* setting = std::getenv("STANDIN_FAULT");
  if (dir == nullptr || setting == nullptr || !path.starts_with(dir)) return std::nullopt;
  const std::string_view text = setting;
  const std::size_t colon = text.find(':');
  if (text.substr(0, colon) != call && text.substr(0, colon) != "any") return std::nullopt;
  if (text.substr(colon + 1).starts_with("kill@")) {
    static std::atomic<long> calls = 0;
    if (++calls == std::strtol(setting + colon + 6, nullptr, 10)) ::kill(::getpid(), SIGKILL);
    return std::nullopt;
  }
  errno = static_cast<int>(std::strtol(setting + colon + 1, nullptr, 10));
  return errno == 0 ? 0 : -1;
}

template <class Result, class... Arguments>
Result forward(const char* call, std::string_view path, Arguments... arguments) {
  if (const auto result = fault(call, path)) return *result;
  return reinterpret_cast<Result (*)(Arguments...)>(::dlsym(RTLD_NEXT, call))(arguments...);
}

}  // namespace

// The labels keep these clear of the system's declarations.
#define STANDIN(Result, call, parameters, ...)                \
  extern "C" Result standin_##call parameters __asm__(#call); \
  Result standin_##call parameters { return forward<Result>(#call, __VA_ARGS__); }

STANDIN(int, open, (const char* path, int flags, mode_t mode), path, path, flags, mode)
STANDIN(int, openat, (int dir, const char* path, int flags, mode_t mode), path, dir, path, flags, mode)
STANDIN(ssize_t, read, (int fd, void* bytes, size_t count), path_of(fd), fd, bytes, count)
STANDIN(ssize_t, write, (int fd, const void* bytes, size_t count), path_of(fd), fd, bytes, count)
STANDIN(ssize_t, pwrite, (int fd, const void* bytes, size_t count, off_t offset), path_of(fd), fd, bytes, count, offset)
STANDIN(int, close, (int fd), path_of(fd), fd)
STANDIN(int, fcntl, (int fd, int command, void* argument), path_of(fd), fd, command, argument)
STANDIN(int, rename, (const char* from, const char* to), to, from, to)
STANDIN(int, unlink, (const char* path), path, path)
STANDIN(int, mkdir, (const char* path, mode_t mode), path, path, mode)
STANDIN(int, stat, (const char* path, struct stat* status), path, path, status)
STANDIN(int, lstat, (const char* path, struct stat* status), path, path, status)
STANDIN(int, utimensat, (int dir, const char* path, const timespec* times, int flags), path == nullptr ? "" : path, dir,
        path, times, flags)
