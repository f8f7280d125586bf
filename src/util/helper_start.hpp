// What the long-lived helper programs do first. glibc 2.28 has no `closefrom`, and its `posix_spawn` cannot change
// folder.
#pragma once

#include <dirent.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "util/child.hpp"

namespace cukiln {

/// Lets go of the caller's working directory, which could not be unmounted otherwise, and of the descriptors that the
/// caller leaked, of which one could be a pipe whose reader waits for its end. A failure is a `std::system_error`.
inline void release_callers_files() {
  if (::chdir("/") != 0) throw std::system_error(errno, std::generic_category(), "/");
  DIR* const descriptors = ::opendir("/proc/self/fd");
  if (descriptors == nullptr) throw std::system_error(errno, std::generic_category(), "/proc/self/fd");
  while (const dirent* entry = ::readdir(descriptors)) {
    const auto descriptor = static_cast<int>(std::strtol(entry->d_name, nullptr, 10));
    if (descriptor > kChildSocket && descriptor != ::dirfd(descriptors)) ::close(descriptor);
  }
  ::closedir(descriptors);
}

}  // namespace cukiln
