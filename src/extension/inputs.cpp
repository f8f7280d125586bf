// The compiler lists only the files that it has found. Each of those lies in some folder of its search list, under a
// name that every earlier folder must therefore have lacked, and so the absent names are worked out from the list.
#include "extension/inputs.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <system_error>

#include "model/limits.hpp"
#include "source/includes.hpp"
#include "util/digest.hpp"
#include "util/sync.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

std::uint64_t nanoseconds(const timespec& time) {
  return static_cast<std::uint64_t>(
      (std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec)).count());
}

// A file that cannot be read counts as missing, and the compiler then says why.
std::optional<std::string> read_if_possible(const fs::path& path) {
  try {
    return read_file(path, limits::kEntryBytes);
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

std::string as_text(const std::string& bytes) { return clean_text(bytes).value_or(bytes); }

std::string folder_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "." : std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

// Names of headers, such as "ATen/core/Tensor.h", by their parts.
struct NameTree {
  void add(std::string_view name) {
    NameTree* node = this;
    for (const std::string_view part : split(name, "/")) node = &node->children[std::string(part)];
  }

  std::map<std::string, NameTree> children;
};

class Tracker {
 public:
  explicit Tracker(fs::path working_dir) : working_dir_(std::move(working_dir)) {}

  // Without its `text`, a file is compared by its stamp alone.
  void add_file(const std::string& path, const std::optional<std::string>& text = std::nullopt) {
    struct stat status{};
    if (::stat((working_dir_ / path).c_str(), &status) != 0) return;
    folder(folder_of(path))
        .files.push_back({.name = path.substr(path.rfind('/') + 1),
                          .bytes = static_cast<std::uint64_t>(status.st_size),
                          .modified = nanoseconds(status.st_mtim),
                          .digest = text ? digest(*text) : ""});
  }

  // Of each of `names`, notes the first part that `dir` lacks.
  void add_absent(const std::string& dir, const NameTree& names) {
    if (names.children.empty()) return;
    const std::vector<std::string> listed = list_dir(working_dir_ / dir);
    const std::set<std::string_view> present(listed.begin(), listed.end());
    for (const auto& [name, below] : names.children) {
      if (present.contains(name) || name == "." || name == "..") {
        add_absent(fmt::format("{}/{}", dir, name), below);
      } else {
        folder(dir).absent.push_back(name);
      }
    }
  }

  // The headers that a file tests for with `__has_include`. Where a macro names one, any header in a `#define` counts.
  void add_tests(const std::string& path, std::string_view text) {
    if (!contains(text, "__has_include")) return;
    const Directives directives = scan_directives(text);
    for (const HeaderUse& use : directives.uses) {
      if (use.need != HeaderUse::Need::never) continue;
      testing_dirs_.insert(folder_of(path));
      if (const auto header = spelled_header(use.operand)) {
        tested_.insert(header->name);
        continue;
      }
      for (const std::string_view definition : directives.definitions) {
        const std::size_t start = std::min(definition.find_first_of("<\""), definition.size());
        if (const auto header = spelled_header(definition.substr(start))) tested_.insert(header->name);
      }
    }
  }

  // A header that is tested for need not be read, so it is noted wherever it is and wherever it is not.
  void add_tested_headers(const FilesRead& read) {
    std::set<std::string> dirs = testing_dirs_;
    dirs.insert(read.search.dirs.begin(), read.search.dirs.end());
    NameTree names;
    for (const std::string& name : tested_) {
      if (!name.starts_with('/')) names.add(name);
      for (const std::string& dir : dirs) {
        const std::string path = fs::path(dir) / name;
        if (read.system.contains(path)) continue;
        if (const auto text = read_if_possible(working_dir_ / path)) add_file(path, text);
      }
    }
    for (const std::string& dir : dirs) add_absent(dir, names);
  }

  std::vector<FolderState> finish() {
    std::vector<FolderState> all;
    for (auto& [path, state] : folders_) {
      std::ranges::sort(state.absent);
      state.absent.erase(std::unique(state.absent.begin(), state.absent.end()), state.absent.end());
      all.push_back(std::move(state));
    }
    return all;
  }

 private:
  FolderState& folder(const std::string& path) {
    return folders_.try_emplace(path, FolderState{.path = path, .files = {}, .absent = {}}).first->second;
  }

  fs::path working_dir_;
  std::map<std::string, FolderState> folders_;
  std::set<std::string> tested_;
  std::set<std::string> testing_dirs_;
};

void add_shadowing_names(const FilesRead& read, Tracker& tracker) {
  std::set<std::string> paths = read.system;
  std::set<std::string> user_dirs;
  for (const auto& [path, dropped] : read.user) {
    paths.insert(path);
    user_dirs.insert(folder_of(path));
  }
  NameTree found_later;
  for (auto dir = read.search.dirs.rbegin(); dir != read.search.dirs.rend(); ++dir) {
    tracker.add_absent(*dir, found_later);
    const std::string start = dir->ends_with('/') ? *dir : *dir + "/";
    for (auto path = paths.lower_bound(start); path != paths.end() && path->starts_with(start); ++path)
      found_later.add(std::string_view(*path).substr(start.size()));
  }
  // A name in quotes is looked for beside the file that includes it first.
  for (const std::string& dir : user_dirs) tracker.add_absent(dir, found_later);
}

bool still_holds(const FolderState& folder, const fs::path& dir) {
  if (!folder.absent.empty()) {
    const auto was_absent = [&](const std::string& name) { return std::ranges::binary_search(folder.absent, name); };
    if (std::ranges::any_of(list_dir(dir), was_absent)) return false;
  }
  if (folder.files.empty()) return true;
  const Fd opened(::open(dir.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  return std::ranges::all_of(folder.files, [&](const Stamp& file) {
    struct stat status{};
    if (::fstatat(opened.get(), file.name.c_str(), &status, 0) != 0 || std::cmp_not_equal(status.st_size, file.bytes))
      return false;
    if (nanoseconds(status.st_mtim) == file.modified) return true;
    return !file.digest.empty() && digest(read_if_possible(dir / file.name).value_or("")) == file.digest;
  });
}

}  // namespace

UserFileTest::UserFileTest(const Tools& tools, const Words& compiler, const std::vector<fs::path>& more_dirs)
    : working_dir_(tools.spec().working_dir) {
  const std::vector<std::string> own_dirs = tools.search_list(compiler).dirs;
  for (const auto& dirs : {tools.spec().platform.include_dirs, tools.cuda().include_dirs, more_dirs,
                           std::vector<fs::path>(own_dirs.begin(), own_dirs.end())}) {
    for (const fs::path& dir : dirs) {
      std::error_code error;
      const fs::path real = fs::canonical(working_dir_ / dir, error);
      if (!error) system_dirs_.push_back(real / "");
    }
  }
}

bool UserFileTest::operator()(const std::string& path) {
  const auto [known, is_new] = is_user_dir_.try_emplace(folder_of(path), true);
  if (is_new) {
    std::error_code error;
    const std::string real = fs::canonical(working_dir_ / known->first, error) / "";
    known->second = std::ranges::none_of(system_dirs_, [&](const std::string& dir) { return real.starts_with(dir); });
  }
  return known->second;
}

void require_unchanged(const fs::path& path, std::chrono::system_clock::time_point start) {
  struct stat status{};
  const bool is_there = ::stat(path.c_str(), &status) == 0;
  const std::chrono::system_clock::time_point changed(std::chrono::nanoseconds(nanoseconds(status.st_ctim)));
  // A time in the future, as a file server may give, says nothing.
  if (!is_there || (changed > start && changed <= std::chrono::system_clock::now()))
    throw ChangedInputError(fmt::format("{} kept changing while it was being compiled", path.native()));
}

TrackedInputs track_inputs(const FilesRead& read, const fs::path& working_dir) {
  TrackedInputs inputs;
  Tracker tracker(working_dir);
  for (const auto& [path, dropped] : read.user) {
    const std::string text = as_text(read_if_possible(working_dir / path).value_or(""));
    require_unchanged(working_dir / path, read.start);
    inputs.user.push_back({.path = path, .skeleton = skeleton_of(text, dropped)});
    tracker.add_tests(path, text);
  }
  for (const std::string& path : read.system) {
    const std::string text = read_if_possible(working_dir / path).value_or("");
    tracker.add_file(path, text);
    tracker.add_tests(path, text);
  }
  Heartbeat::tick();
  for (const std::string& program : read.search.programs) tracker.add_file(program);
  tracker.add_tested_headers(read);
  add_shadowing_names(read, tracker);
  inputs.folders = tracker.finish();
  return inputs;
}

std::vector<FolderState> stamps_of(const std::set<std::string>& paths, const fs::path& working_dir) {
  Tracker tracker(working_dir);
  for (const std::string& path : paths) tracker.add_file(path);
  return tracker.finish();
}

bool still_hold(const std::vector<FolderState>& folders, const fs::path& working_dir) {
  return std::ranges::all_of(folders,
                             [&](const FolderState& folder) { return still_holds(folder, working_dir / folder.path); });
}

std::optional<std::vector<CurrentFile>> match_user_files(const std::vector<UserFile>& files,
                                                         const fs::path& working_dir) {
  std::vector<CurrentFile> current;
  for (const UserFile& file : files) {
    const std::optional<std::string> bytes = read_if_possible(working_dir / file.path);
    auto holes = bytes ? match_skeleton(as_text(*bytes), file.skeleton) : std::nullopt;
    if (!holes) return std::nullopt;
    current.push_back(
        {.input = {.path = working_dir / file.path, .digest = digest(*bytes)}, .holes = std::move(*holes)});
  }
  return current;
}

std::vector<std::string> read_dependencies(std::string_view text) {
  std::vector<std::string> paths(1);
  const std::size_t colon = std::min(text.find(": "), text.find(":\\"));
  for (std::size_t i = std::min(colon, text.size()) + 1; i < text.size() && text[i] != '\n'; ++i) {
    const std::string_view pair = text.substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      paths.back() += text[++i];
    } else if (pair == "\\\n" || text[i] == ' ' || text[i] == '\t') {
      i += pair == "\\\n" ? 1 : 0;
      paths.emplace_back();
    } else {
      paths.back() += text[i];
    }
  }
  std::erase(paths, "");
  return paths;
}

}  // namespace cukiln
