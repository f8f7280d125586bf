// The file is a sealed memfd, which needs no folder that can be written.
#include "bundle/memory_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <cukiln/error.hpp>
#include <map>
#include <system_error>

#include "util/digest.hpp"
#include "util/guarded.hpp"

namespace cukiln {
namespace {

Fd sealed_file(std::string_view bytes) {
  try {
    Fd file(::memfd_create("cukiln bundle", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (!file) throw_errno("memfd_create");
    write_all(file, bytes, "memory");
    if (::fcntl(file.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) != 0) throw_errno("fcntl");
    return file;
  } catch (const std::system_error& error) {
    throw Error(fmt::format("cannot open a bundle in memory: {}", error.what()));
  }
}

fs::path path_of(const Fd& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

}  // namespace

fs::path file_in_memory(std::string_view bytes) {
  struct Files : std::map<std::string, Fd> {};
  const std::string key = digest(bytes);
  if (const auto files = lock_process_wide<Files>(); files->contains(key)) return path_of(files->at(key));
  Fd file = sealed_file(bytes);
  return path_of(lock_process_wide<Files>()->try_emplace(key, std::move(file)).first->second);
}

}  // namespace cukiln
