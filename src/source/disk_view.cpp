// Each name is looked up in the real path of its folder, so a symbolic link is followed once, and a link that is later
// turned elsewhere changes no answer. The disk is never read while the tables are locked.
#include "source/disk_view.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <ctime>
#include <cukiln/error.hpp>
#include <system_error>
#include <thread>
#include <utility>

namespace cukiln {
namespace {

// A folder with more names is not listed, so that making a program costs little wherever it lies.
constexpr std::size_t kLongestListing = 2048;

std::uint64_t nanoseconds(const timespec& time) {
  return (static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000) + static_cast<std::uint64_t>(time.tv_nsec);
}

std::uint64_t time_by(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return nanoseconds(time);
}

std::string without_slash(std::string path) {
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

// These two work on the text, since each new `fs::path` allocates for every one of its names.
std::string folder_part(const std::string& path) { return path.substr(0, path.rfind('/')); }
std::string name_part(const std::string& path) { return path.substr(path.rfind('/') + 1); }

// `path` has a symbolic link at most as its last name.
std::string real_path_of(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0 || !S_ISLNK(status.st_mode)) return path;
  std::error_code error;
  const fs::path target = fs::canonical(path, error);
  return error ? path : target.native();
}

DiskItem read_file_now(const std::string& path) {
  SourcePtr file = read_source(path);
  if (!file) return {};
  return {.real_path = real_path_of(path), .file = std::move(file)};
}

// `path` ends in a slash.
DiskItem read_folder_now(const std::string& path) {
  const std::string bare_path = without_slash(path);
  struct stat status{};
  // Most folders are not links, and one call settles those.
  const bool exists = ::lstat(bare_path.c_str(), &status) == 0;
  if (exists && S_ISDIR(status.st_mode)) return {.real_path = path, .inode = status.st_ino};
  if (exists && ::stat(path.c_str(), &status) == 0)
    return {.real_path = fs::path(real_path_of(bare_path)) / "", .inode = status.st_ino};
  if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG) return {};
  throw CompileError(fmt::format("cannot read {}: {}", path, std::generic_category().message(errno)));
}

// What is at `path` now: a folder if it ends in a slash, and otherwise a file.
DiskItem read_now(const std::string& path) { return path.ends_with('/') ? read_folder_now(path) : read_file_now(path); }

bool is_same_folder_now(const DiskItem& folder) {
  struct stat status{};
  return ::stat(folder.real_path.c_str(), &status) == 0 && (folder.inode == 0 || folder.inode == status.st_ino);
}

[[noreturn]] void refuse_late(const std::string& path) {
  throw CompileError(
      fmt::format("{} may have changed after its program was made, which did not read it then, since only the compiler "
                  "could tell that it is included; make the program again",
                  without_slash(path)));
}

}  // namespace

DiskView::DiskView(std::optional<DiskRecord> saved)
    : is_frozen_(saved.has_value()), time_(saved ? saved->time : time_by(CLOCK_REALTIME)) {
  if (!saved) return;
  late_includes_ = saved->late_includes;
  listings_ = std::move(saved->listings);
  const auto tables = tables_.lock();
  tables->items.insert(saved->items.begin(), saved->items.end());
  for (const auto& [key, item] : tables->items) {
    if (item.file) tables->files_by_real_path.try_emplace(item.real_path, item.file);
  }
}

void DiskView::add(const std::string& path, const SourcePtr& file) {
  if (is_frozen_) return;
  const std::string key = real_folder_of(path) + name_part(path);
  keep(key, {.real_path = real_path_of(key), .file = file});
}

void DiskView::list(const fs::path& folder) {
  if (is_frozen_) return;
  const std::string real_path = folder_at(folder).real_path;
  if (real_path.empty() || listings_.contains(real_path)) return;
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator item(real_path, error); !error && item != fs::directory_iterator();
       item.increment(error)) {
    if (names.size() == kLongestListing) return;
    std::error_code ignored;
    if (item->is_directory(ignored)) names.push_back(name_part(item->path()) + '/');
    if (item->is_regular_file(ignored)) names.push_back(name_part(item->path()));
  }
  if (error) return;
  std::ranges::sort(names);
  listings_[real_path] = std::move(names);
}

void DiskView::freeze(LateIncludes late_includes) {
  if (std::exchange(is_frozen_, true)) return;
  late_includes_ = late_includes;
  if (late_includes == LateIncludes::none || tables_.lock()->items.empty()) return;
  // Files are stamped by a clock that lags by some milliseconds. Once it has passed `time_`, every change shows.
  constexpr int kMostWaits = 50;
  for (int waits = 0; waits < kMostWaits && time_by(CLOCK_REALTIME_COARSE) <= time_; ++waits)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

DiskItem DiskView::read(const std::string& path) {
  const std::string name = name_part(path);
  if (name.empty() || name == "." || name == "..") return {};
  return item_in(folder_at(folder_part(path)), name);
}

std::string DiskView::real_folder_of(const std::string& path) { return folder_at(folder_part(path)).real_path; }

std::size_t DiskView::file_count() const { return tables_.lock()->files_by_real_path.size(); }

DiskRecord DiskView::record() const {
  const auto tables = tables_.lock();
  return {.time = time_,
          .late_includes = late_includes_,
          .items = {tables->items.begin(), tables->items.end()},
          .listings = listings_};
}

DiskItem DiskView::folder_at(const std::string& path) {
  if (path.find('/') == std::string::npos) return {.real_path = "/"};
  // No longer path can be opened, and this bounds the recursion.
  if (path.size() > PATH_MAX) return {};
  {
    const auto tables = tables_.lock();
    if (const auto found = tables->folders.find(path); found != tables->folders.end()) return found->second;
  }
  DiskItem folder = folder_at(folder_part(path));
  const std::string name = name_part(path);
  if (name == ".." && !folder.real_path.empty()) {
    folder = {.real_path = fs::path(without_slash(folder.real_path)).parent_path() / ""};
  } else if (!name.empty() && name != ".") {
    folder = item_in(folder, name + '/');
  }
  tables_.lock()->folders[path] = folder;
  return folder;
}

DiskItem DiskView::item_in(const DiskItem& folder, const std::string& name) {
  if (folder.real_path.empty()) return {};
  const std::string key = folder.real_path + name;
  {
    const auto tables = tables_.lock();
    if (const auto found = tables->items.find(key); found != tables->items.end()) return found->second;
    if (const auto found = tables->files_by_real_path.find(key); found != tables->files_by_real_path.end())
      return {.real_path = key, .file = found->second};
  }
  return keep(key, is_frozen_ ? read_late(folder, name) : read_now(key));
}

DiskItem DiskView::read_late(const DiskItem& folder, const std::string& name) const {
  const std::string path = folder.real_path + name;
  const auto listing = listings_.find(folder.real_path);
  const bool is_listed = listing != listings_.end();
  if (is_listed && !std::ranges::binary_search(listing->second, name)) return {};

  // The times are looked at after the read, so that a change during it shows too.
  DiskItem item = read_now(path);
  const bool is_absent = item.real_path.empty();
  const bool wants_file = !name.ends_with('/');
  const bool is_behind_link = !is_absent && item.real_path != path;
  const bool was_removed = is_absent && is_listed && wants_file;
  if (was_removed) refuse_late(path);
  if ((item.file || is_behind_link) && has_changed(path)) refuse_late(path);
  if (item.file && is_behind_link && has_changed(item.real_path)) refuse_late(path);

  // CUDA's headers look for many names in vain, and folders change for many reasons. So a folder's time counts only
  // where the user's files may be the ones that ask.
  if (late_includes_ == LateIncludes::none) return item;
  if (!is_same_folder_now(folder)) refuse_late(path);
  const bool may_have_moved = is_absent || (!wants_file && has_changed(item.real_path));
  if (may_have_moved && has_changed(folder.real_path)) refuse_late(path);
  return item;
}

// Writing, renaming and linking all set the change time, and nothing sets it back.
bool DiskView::has_changed(const std::string& path) const {
  struct stat status{};
  return ::lstat(without_slash(path).c_str(), &status) != 0 || nanoseconds(status.st_ctim) > time_;
}

// Returns what is kept under `key`, which is the first answer if two threads race. All paths of a file share one text.
DiskItem DiskView::keep(const std::string& key, DiskItem item) {
  const auto tables = tables_.lock();
  if (item.file) item.file = tables->files_by_real_path.try_emplace(item.real_path, item.file).first->second;
  return tables->items.try_emplace(key, std::move(item)).first->second;
}

}  // namespace cukiln
