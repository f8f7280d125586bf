// A write puts the entry's file in place by a rename, evicts to make room, and then adds the entry's marks to the
// index. A reader that comes between those steps sees a miss, and never half an entry.
//
// Each action captures by value, since the watchdog may abandon it while it still runs.
#include "cache/disk/disk_store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "cache/disk/default_folder.hpp"
#include "model/entry.hpp"
#include "model/limits.hpp"
#include "util/digest.hpp"
#include "util/log.hpp"
#include "util/private_file.hpp"
#include "util/text.hpp"
#include "util/watchdog.hpp"

namespace cukiln {
namespace {

std::vector<std::string> names_under(const CacheFolder& folder, const std::string& id) {
  std::vector<std::string> names = list_dir(folder.index_dir(id));
  std::erase_if(names, [](const std::string& name) { return !target_of_entry(name); });
  // After edits of a header, the entry that was used last is the likeliest to match. Sorting costs a system call for
  // each name, so a very long list is left as it is: it holds instances of templates, whose order does not matter.
  constexpr std::size_t kMostSorted = 1024;
  if (names.size() < 2 || names.size() > kMostSorted) return names;
  std::vector<std::pair<fs::file_time_type, std::string>> dated;
  for (std::string& name : names) {
    std::error_code error;
    const auto used = fs::last_write_time(folder.entry_path(name), error);
    note_progress();
    dated.emplace_back(used, std::move(name));
  }
  std::ranges::sort(dated, std::greater());
  std::ranges::transform(dated, names.begin(), [](auto& item) { return std::move(item.second); });
  return names;
}

std::optional<std::string> read_stored(const fs::path& path) {
  try {
    return read_file(path, limits::kEntryBytes);
  } catch (const std::system_error& error) {
    // Another node has replaced or evicted it.
    if (error.code().value() == ESTALE) return std::nullopt;
    throw;
  }
}

// Writes a file of the item `name` at `path`, and makes room for it.
void store_item(const CacheFolder& folder, const Usage& cap, const std::string& name, const fs::path& path,
                const std::string& bytes, decltype(&write_file) write = write_file) {
  if (bytes.size() > cap.bytes)
    throw std::length_error(fmt::format("a file of {} is over its cap", size_text(bytes.size())));
  make_dirs(folder.scratch_dir());
  make_dirs(path.parent_path());
  folder.sweep_scratch(DiskStore::kScratchLife);
  folder.sweep_unsharded_sources();
  write(path, bytes, folder.scratch_dir());
  admit(folder, name, cap);
}

// Files the entry `name` under `id`.
void add_mark(const CacheFolder& folder, const std::string& id, const std::string& name) {
  const fs::path dir = folder.index_dir(id);
  // An eviction may remove the folder between these two steps.
  constexpr int kMostTries = 4;
  for (int tries = 1;; ++tries) {
    make_dirs(dir);
    if (Fd(::open((dir / name).c_str(), O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666))) return;
    const bool was_removed = errno == ENOENT || errno == ESTALE;
    if (!was_removed || tries == kMostTries) throw_errno(dir / name);
  }
}

void mark_as_used(const fs::path& path) { ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

}  // namespace

template <class Action>
auto DiskStore::checked(Action action) const {
  return [dir = dir_, sharing = sharing_, action = std::move(action)] {
    // The folder may have been removed since the process began, or have been out of reach then.
    if (sharing == Sharing::none) make_private(dir);
    return action();
  };
}

std::vector<std::string> DiskStore::list(const std::string& id) {
  return get_watched(dir_, checked([folder = folder_, id] { return names_under(folder, id); }));
}

std::optional<std::string> DiskStore::get(const std::string& name) {
  return get_watched(dir_, checked([path = folder_.entry_path(name)] { return read_stored(path); }));
}

void DiskStore::put(const std::string& name, const std::vector<std::string>& ids, const std::string& entry) {
  if (!cap_) return;
  run_watched(dir_, checked([folder = folder_, cap = *cap_, name, ids, entry = entry] {
                store_item(folder, cap, name, folder.entry_path(name), entry);
                for (const std::string& id : ids) add_mark(folder, id, name);
              }));
}

void DiskStore::touch(const std::string& name) {
  if (cap_) run_watched(dir_, checked([path = folder_.entry_path(name)] { mark_as_used(path); }));
}

void DiskStore::discard(const std::string& name) {
  // The marks that a damaged entry leaves serve its replacement.
  if (cap_) run_watched(dir_, checked([folder = folder_, name] { folder.remove(name); }));
}

std::optional<std::string> DiskStore::get_private(const std::string& name) const {
  return get_watched(dir_, checked([path = folder_.entry_path(name)] {
                       std::optional<std::string> bytes = read_private_file(path, limits::kEntryBytes);
                       if (bytes) mark_as_used(path);
                       return bytes;
                     }));
}

bool DiskStore::put_private(const std::string& name, std::shared_ptr<const std::string> bytes) const {
  constexpr std::uint64_t kShareOfCap = 8;
  if (!cap_ || bytes->size() > cap_->bytes / kShareOfCap) return false;
  run_watched(dir_, checked([folder = folder_, cap = *cap_, name, bytes = std::move(bytes)] {
                store_item(folder, cap, name, folder.entry_path(name), *bytes, write_private_file);
              }));
  return true;
}

fs::path DiskStore::lock_path(const std::string& key) const {
  try {
    run_watched(dir_, checked([dir = folder_.locks_dir()] { make_dirs(dir); }));
  } catch (const CancelledError&) {
    throw;
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): writing the entry will report the cause.
  }
  return folder_.locks_dir() / key;
}

fs::path DiskStore::keep_source(const std::string& file_name, const std::string& text) const {
  const std::string text_digest = digest(text);
  fs::path path = folder_.source_dir(text_digest) / file_name;
  if (!cap_) return path;
  try {
    run_watched(dir_, checked([folder = folder_, cap = *cap_, name = source_name(text_digest), path, text = text] {
                  if (fs::exists(path)) return mark_as_used(path);
                  store_item(folder, cap, name, path, text);
                }));
  } catch (const CancelledError&) {
    throw;
  } catch (const std::exception& error) {
    log_once("sources", fmt::format("profilers will not find generated source, which the cache {} cannot keep: {}",
                                    dir_.native(), error.what()));
  }
  return path;
}

}  // namespace cukiln
