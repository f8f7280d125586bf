// Other processes add and remove files while this one lists them, so a file that has vanished is never an error. A user
// may keep files of their own here, so each name is checked before its file is counted or removed.
#include "cache/disk/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <system_error>

#include "cache/entry_format.hpp"
#include "model/limits.hpp"
#include "util/digest.hpp"
#include "util/file_lock.hpp"
#include "util/text.hpp"
#include "util/watchdog.hpp"

namespace cukiln {
namespace {

constexpr std::string_view kSourcePrefix = "source-";
constexpr std::string_view kReusePrefix = "reuse-";

std::optional<StoredItem> file_item(const fs::path& path) {
  note_progress();
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const auto since_epoch =
      std::chrono::seconds(status.st_mtim.tv_sec) + std::chrono::nanoseconds(status.st_mtim.tv_nsec);
  return StoredItem{.name = path.filename(),
                    .bytes = static_cast<std::uint64_t>(status.st_size),
                    .used = std::chrono::system_clock::time_point(since_epoch)};
}

// Lists a folder, unless a link stands in its place: that would lead to files that are not ours.
std::vector<std::string> list_own(const fs::path& dir) {
  note_progress();
  std::error_code error;
  return fs::is_symlink(dir, error) ? std::vector<std::string>() : list_dir(dir);
}

// A time far in the future counts as old, since the file would otherwise stay until then.
bool is_older(const fs::path& path, std::chrono::seconds age) {
  const auto file = file_item(path);
  return file && std::chrono::abs(std::chrono::system_clock::now() - file->used) >= age;
}

// The ids that the entry at `path` is filed under; nothing if it cannot be read.
std::optional<std::vector<std::string>> ids_in(const fs::path& path) {
  const std::string name = path.filename();
  // A choice of autotuning is filed under no id, and neither is reusable work.
  if (!target_of_entry(name)) return std::vector<std::string>();
  try {
    const auto bytes = read_file(path, limits::kEntryBytes);
    if (!bytes) return std::vector<std::string>();
    const EntryPtr entry = read_entry(*bytes, name);
    return entry ? std::optional(ids_of(*entry)) : std::nullopt;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

// One text may have been given several names, each of which is a file in its folder.
std::optional<StoredItem> source_item(const fs::path& dir) {
  StoredItem source{.name = source_name(dir.filename().native()), .bytes = 0, .used = {}};
  for (const std::string& name : list_own(dir)) {
    const auto file = file_item(dir / name);
    if (!file) continue;
    source.bytes += std::max<std::uint64_t>(file->bytes, 1);
    source.used = std::max(source.used, file->used);
  }
  return source.bytes == 0 ? std::nullopt : std::optional(source);
}

// The names of sources are the user's, so only a file's digest shows that cukiln wrote it.
bool is_generated_source(const fs::path& path) {
  try {
    const auto text = file_item(path) ? read_file(path, limits::kSourceBytes) : std::nullopt;
    return text && digest(*text) == path.parent_path().filename();
  } catch (const std::system_error&) {
    return false;
  }
}

// Returns whether the folder is gone.
bool remove_source(const fs::path& dir) {
  for (const std::string& name : list_own(dir)) {
    if (is_generated_source(dir / name)) ::unlink((dir / name).c_str());
  }
  return ::rmdir(dir.c_str()) == 0 || errno == ENOENT;
}

}  // namespace

bool StoredItem::is_entry() const { return !name.starts_with(kSourcePrefix) && !name.starts_with(kReusePrefix); }

std::string reuse_name(std::string_view digest) { return std::string(kReusePrefix).append(digest); }

std::string source_name(std::string_view digest) { return std::string(kSourcePrefix).append(digest); }

// The number is that of the layout. Entries of every version share the folder, so the caps evict the old ones too.
CacheFolder::CacheFolder(const fs::path& dir) : root_(dir / "cukiln-v1") {}

unsigned CacheFolder::shard_of(std::string_view name) {
  // Every name ends in a digest.
  const std::string first_digits(name.substr(name.size() - kDigestLength, 2));
  return static_cast<unsigned>(std::stoul(first_digits, nullptr, 16));
}

fs::path CacheFolder::entry_path(std::string_view name) const {
  return root_ /
         fmt::format("{}/{:02x}/{}", name.starts_with(kReusePrefix) ? "reuse" : "entries", shard_of(name), name);
}

fs::path CacheFolder::index_dir(std::string_view id) const {
  return root_ / fmt::format("index/{:02x}/{}", shard_of(id), id);
}

fs::path CacheFolder::source_dir(std::string_view digest) const {
  return root_ / fmt::format("sources/{:02x}/{}", shard_of(digest), digest);
}

std::bitset<CacheFolder::kShards> CacheFolder::shards() const {
  std::vector<std::string> names = list_own(root_ / "entries");
  for (const char* dir : {"reuse", "sources"}) std::ranges::move(list_own(root_ / dir), std::back_inserter(names));
  std::bitset<kShards> present;
  for (unsigned shard = 0; shard < kShards; ++shard) present[shard] = has(names, fmt::format("{:02x}", shard));
  return present;
}

std::vector<std::string> CacheFolder::names_in(unsigned shard) const {
  std::vector<std::string> names = list_own(root_ / fmt::format("entries/{:02x}", shard));
  std::erase_if(names, [](const std::string& name) { return !is_stored_name(name); });
  for (const std::string& name : list_own(root_ / fmt::format("reuse/{:02x}", shard))) {
    if (name.starts_with(kReusePrefix) && is_digest(name.substr(kReusePrefix.size()))) names.push_back(name);
  }
  for (const std::string& name : list_own(root_ / fmt::format("sources/{:02x}", shard))) {
    if (is_digest(name)) names.push_back(source_name(name));
  }
  std::erase_if(names, [&](const std::string& name) { return shard_of(name) != shard; });
  return names;
}

std::vector<StoredItem> CacheFolder::items_in(unsigned shard) const {
  std::vector<StoredItem> items;
  for (const std::string& name : names_in(shard)) {
    auto item = name.starts_with(kSourcePrefix) ? source_item(source_dir(name.substr(kSourcePrefix.size())))
                                                : file_item(entry_path(name));
    if (item) items.push_back(std::move(*item));
  }
  return items;
}

std::vector<StoredItem> CacheFolder::all_items() const {
  std::vector<StoredItem> items;
  for (unsigned shard = 0; shard < kShards; ++shard) std::ranges::move(items_in(shard), std::back_inserter(items));
  return items;
}

std::vector<StoredItem> CacheFolder::all_entries() const {
  std::vector<StoredItem> items = all_items();
  std::erase_if(items, [](const StoredItem& item) { return !item.is_entry(); });
  return items;
}

Removal CacheFolder::remove(const std::string& name) const {
  if (name.starts_with(kSourcePrefix))
    return remove_source(source_dir(name.substr(kSourcePrefix.size()))) ? Removal::complete : Removal::failed;
  const fs::path path = entry_path(name);
  // The marks go first: an entry without them is still counted and evicted, while a stray mark stays until a sweep.
  const auto ids = ids_in(path);
  for (const std::string& id : ids.value_or(std::vector<std::string>())) {
    ::unlink((index_dir(id) / name).c_str());
    ::rmdir(index_dir(id).c_str());
    note_progress();
  }
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) return Removal::failed;
  return ids ? Removal::complete : Removal::marks_left;
}

void CacheFolder::sweep_scratch(std::chrono::seconds age) const {
  for (const std::string& name : list_own(scratch_dir())) {
    if (is_scratch_name(name) && is_older(scratch_dir() / name, age)) ::unlink((scratch_dir() / name).c_str());
  }
}

void CacheFolder::sweep_unsharded_sources() const {
  for (const std::string& name : list_own(root_ / "sources")) {
    if (is_digest(name)) remove_source(root_ / "sources" / name);
  }
}

void CacheFolder::sweep_marks(std::size_t most) const {
  const unsigned first = std::random_device()() % kShards;
  std::size_t marks_read = 0;
  for (unsigned step = 0; step < kShards && marks_read < most; ++step) {
    for (const std::string& id : list_own(root_ / fmt::format("index/{:02x}", (first + step) % kShards))) {
      if (!is_digest(id)) continue;
      for (const std::string& name : list_own(index_dir(id))) {
        ++marks_read;
        if (target_of_entry(name) && !file_item(entry_path(name))) ::unlink((index_dir(id) / name).c_str());
      }
      ::rmdir(index_dir(id).c_str());
    }
  }
}

void CacheFolder::sweep_locks() const {
  for (const std::string& name : list_own(locks_dir())) {
    const fs::path path = locks_dir() / name;
    if (is_digest(name) && is_older(path, FileLock::kPatience)) ::unlink(path.c_str());
  }
}

void make_dirs(const fs::path& dir, fs::perms mode) {
  const auto make = [&] { return ::mkdir(dir.c_str(), static_cast<mode_t>(mode)) == 0 || errno == EEXIST; };
  note_progress();
  if (make()) return;
  if (errno != ENOENT || dir == dir.parent_path()) throw_errno(dir);
  make_dirs(dir.parent_path(), mode);
  if (!make()) throw_errno(dir);
}

}  // namespace cukiln
