#include "cache/disk_store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "model/entry.hpp"
#include "model/limits.hpp"
#include "util/environment.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

fs::path cache_home() {
  if (fs::path dir = environment("XDG_CACHE_HOME"); dir.is_absolute()) return dir;
  if (const fs::path home = environment("HOME"); home.is_absolute()) return home / ".cache";
  passwd record{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  ::getpwuid_r(::geteuid(), &record, buffer.data(), buffer.size(), &found);
  if (found == nullptr || *record.pw_dir != '/') throw std::runtime_error("this user has no home folder");
  return fs::path(record.pw_dir) / ".cache";
}

}  // namespace

std::vector<std::string> DiskStore::list(const std::string& id) {
  std::vector<std::string> names = list_dir(folder_.index_dir(id));
  std::erase_if(names, [](const std::string& name) { return !target_of_entry(name); });
  // After edits of a header, the entry used last is the likeliest. A very long list is of instances, where any will do.
  constexpr std::size_t kMostSorted = 1024;
  if (names.size() < 2 || names.size() > kMostSorted) return names;
  std::vector<std::pair<fs::file_time_type, std::string>> dated;
  for (std::string& name : names) {
    std::error_code error;
    const auto used = fs::last_write_time(folder_.entry_path(name), error);
    dated.emplace_back(used, std::move(name));
  }
  std::ranges::sort(dated, std::greater());
  std::ranges::transform(dated, names.begin(), [](auto& item) { return std::move(item.second); });
  return names;
}

std::optional<std::string> DiskStore::get(const std::string& name) {
  try {
    return read_file(folder_.entry_path(name), limits::kEntryBytes);
  } catch (const std::system_error& error) {
    // Another node has replaced or evicted it.
    if (error.code().value() == ESTALE) return std::nullopt;
    throw;
  }
}

void DiskStore::put(const std::string& name, const std::vector<std::string>& ids, const std::string& entry) {
  if (!cap_) return;
  if (Usage{entry.size(), 1}.exceeds(*cap_))
    throw std::length_error(fmt::format("an entry of {} is over its cap", size_text(entry.size())));
  const fs::path path = folder_.entry_path(name);
  make_dirs(folder_.scratch_dir());
  make_dirs(path.parent_path());
  folder_.sweep_scratch(kScratchLife);
  write_file(path, entry, folder_.scratch_dir());
  admit(folder_, name, *cap_);
  for (const std::string& id : ids) mark(id, name);
}

void DiskStore::mark(const std::string& id, const std::string& name) const {
  const fs::path dir = folder_.index_dir(id);
  // An eviction may remove the folder just as it is found to be there.
  constexpr int kMostTries = 4;
  for (int tries = 1;; ++tries) {
    make_dirs(dir);
    if (Fd(::open((dir / name).c_str(), O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666))) return;
    if ((errno != ENOENT && errno != ESTALE) || tries == kMostTries) throw_errno(dir / name);
  }
}

void DiskStore::touch(const std::string& name) {
  if (cap_) ::utimensat(AT_FDCWD, folder_.entry_path(name).c_str(), nullptr, 0);
}

void DiskStore::discard(const std::string& name) {
  if (cap_) folder_.remove(name);
}

fs::path DiskStore::lock_path(const std::string& key) const {
  std::error_code error;
  fs::create_directories(folder_.locks_dir(), error);
  return folder_.locks_dir() / key;
}

fs::path default_cache_dir() {
  fs::path dir = cache_home() / "cukiln";
  struct stat status{};
  if (::stat(dir.c_str(), &status) != 0) {
    make_dirs(dir.parent_path());
    const bool is_ours = ::mkdir(dir.c_str(), 0777) == 0;
    if ((!is_ours && errno != EEXIST) || ::stat(dir.c_str(), &status) != 0) throw_errno(dir);
    // Under a umask that opens every file to all, the top folder is what keeps others out.
    if (is_ours && (status.st_mode & S_IWOTH) != 0 && ::chmod(dir.c_str(), 0700) == 0) return dir;
  }
  if (status.st_uid != ::geteuid()) throw std::runtime_error(fmt::format("{} belongs to another user", dir.native()));
  if ((status.st_mode & S_IWOTH) != 0) throw std::runtime_error(fmt::format("anyone can write to {}", dir.native()));
  return dir;
}

}  // namespace cukiln
