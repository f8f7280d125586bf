// A lookup tries, in order: the source itself, a linked program, a header in memory, the files of a recording, and the
// disk. header_scan.hpp fills a new snapshot, and disk_view.hpp keeps the disk's answers from changing.
#include "source/snapshot.hpp"

#include <fmt/format.h>

#include <cukiln/error.hpp>
#include <utility>

#include "model/limits.hpp"
#include "model/virtual_path.hpp"
#include "source/header_scan.hpp"
#include "source/host_flags.hpp"
#include "source/host_folders.hpp"
#include "source/lexer.hpp"
#include "source/source_digest.hpp"
#include "util/digest.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

std::string normal(std::string_view path) { return fs::path(path).lexically_normal(); }

// Replaces the path `from` in a message, but not the start of a longer name, as "k.cu" is of "k.cuh".
std::string replace_path(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    const std::string_view after = text.substr(at + from.size());
    const bool is_longer_name = !after.empty() && is_identifier(fmt::format("_{}", after.front()));
    result.append(text.substr(0, at)).append(is_longer_name ? from : to);
    text = after;
  }
  return result.append(text);
}

}  // namespace

std::pair<std::string_view, std::string_view> split_root(std::string_view path) {
  const std::size_t end = path.starts_with("/<") ? path.find(">/") : std::string_view::npos;
  if (end == std::string_view::npos) return {"", path};
  return {path.substr(0, end + 1), path.substr(end + 2)};
}

std::string unborrowed_path(std::string_view path) {
  return fmt::format("/<{}", path.substr(kBorrowedRootStart.size()));
}

bool is_header_of(std::span<const HostLibrary> libraries, std::string_view path,
                  const std::function<bool(const std::string& path)>& exists) {
  const auto parts = split_root(path);
  if (!parts.first.starts_with("/<include")) return false;
  return std::ranges::any_of(libraries, [&](const HostLibrary& library) {
    return matches_any(library.headers, parts.second) && exists(fmt::format("{}/{}", parts.first, library.main_header));
  });
}

std::string normal_path(std::string_view path) {
  const auto [root, rest] = split_root(path);
  return root.empty() ? normal(rest) : fmt::format("{}/{}", root, normal(rest));
}

Snapshot::Snapshot(SourceTree tree, std::span<const std::string> pre_includes, std::span<const std::string> flags)
    : tree_(std::move(tree)),
      disk_(std::exchange(tree_.disk, std::nullopt)),
      main_path_(fmt::format("{}/{}", kSourceRoot, tree_.name.substr(tree_.name.rfind('/') + 1))) {
  for (const auto& [path, pinned] : tree_.known) known_by_normal_path_.try_emplace(normal_path(path), pinned);
  if (!tree_.source_path.empty()) disk_.add(tree_.source_path, tree_.source);
  const LateIncludes late_includes = tree_.source ? HeaderScan(*this, flags).run(pre_includes) : LateIncludes::none;
  if (!tree_.is_closed) list_folders(late_includes);
  disk_.freeze(late_includes);

  std::string digests;
  for (const SourcePtr& file : named_files_) digests += file->digest;
  for (std::size_t i = 0; i < tree_.links.size(); ++i) {
    digests += tree_.links[i]->named_digest();
    for (const std::string& path : tree_.links[i]->named_paths()) named_paths_.insert(link_root(i) + path);
  }
  named_digest_ = digest(digests);
}

std::vector<std::string> Snapshot::roots() const {
  std::vector<std::string> roots;
  if (!tree_.headers.empty()) roots.emplace_back(kHeadersRoot);
  for (std::size_t i = 0; i < tree_.include_dirs.size(); ++i) roots.push_back(include_root(i));
  return roots;
}

// Prepares the answers to what a compile may ask beyond the headers that were named.
void Snapshot::list_folders(LateIncludes late_includes) {
  if (late_includes == LateIncludes::possible && !tree_.source_path.empty())
    disk_.list(tree_.source_path.parent_path());
  for (const fs::path& dir : tree_.include_dirs) {
    try {
      disk_.list(dir);
      for (const HostLibrary& library : kReplacedLibraries) disk_.read(dir / library.main_header);
      for (const HostLibrary& library : kCcclLibraries) disk_.read(dir / library.main_header);
      for (const std::string_view header : {kCudaMainHeader, kLibcMainHeader}) disk_.read(dir / header);
    } catch (const CompileError&) {  // NOLINT(bugprone-empty-catch): a compile that searches the folder reports it.
    }
  }
}

// A program may be named after a file that it includes. The compiler would take that for the source including itself,
// so the source then gets a name that no file has.
void Snapshot::rename_source_if_taken(const std::string& path) {
  const std::string_view name = split_root(main_path_).second;
  if (!path.ends_with(name) || normal_path(path) != main_path_) return;
  const bool is_own_file =
      tree_.is_closed ? read_recorded(main_path_).file == tree_.source : tree_.source_path.filename() == name;
  if (!is_own_file || header_at(main_path_) != nullptr) main_path_ = fmt::format("{}/<main>{}", kSourceRoot, name);
}

const std::pair<const std::string, SourcePtr>* Snapshot::header_at(std::string_view path) const {
  if (tree_.headers.empty()) return nullptr;
  const auto header = tree_.headers.find(normal(split_root(path).second));
  return header == tree_.headers.end() ? nullptr : &*header;
}

Pinned Snapshot::read(const std::string& path, std::span<const fs::path> toolchain_dirs) {
  if (path == main_path_) return {.file = tree_.source, .identity = "source"};
  for (std::size_t i = 0; i < tree_.links.size(); ++i) {
    if (path.starts_with(link_root(i))) return tree_.links[i]->read(path.substr(link_root(i).size()));
  }
  if (path.starts_with(kBorrowedRootStart)) return read(unborrowed_path(path));
  if (path.starts_with(kFlagsRoot)) return read_flag_file(path);
  if (path == kWarningFlagsPath)
    return {.file = make_source(warning_flags_file(tree_.host_flags), path), .identity = path};
  if (is_user_path(path)) {
    if (const auto* header = header_at(path)) return {.file = header->second, .identity = "header:" + header->first};
    if (tree_.is_closed) return read_recorded(path);
  }
  if (path.starts_with(kCpathRoot) || path.starts_with(kSystemRoot)) return read_merged(path);
  const auto location = locate(path, toolchain_dirs);
  if (!location) return {};
  return is_user_path(path) ? read_disk(*location) : read_toolchain(*location);
}

Pinned Snapshot::read_disk(const std::string& location) {
  DiskItem item = disk_.read(location);
  if (item.file) check_file_count();
  return {.file = std::move(item.file), .identity = std::move(item.real_path)};
}

// A recording has the flag files that its compiles read, and no flags.
Pinned Snapshot::read_flag_file(const std::string& path) const {
  if (Pinned recorded = read_recorded(path); recorded.file) return recorded;
  return {.file = make_source(flag_file(tree_.host_flags, split_root(path).second), path), .identity = path};
}

// Several folders share the one root, so that no input depends on how many a machine has.
Pinned Snapshot::read_merged(const std::string& path) {
  const bool is_system = path.starts_with(kSystemRoot);
  for (const fs::path& dir : is_system ? system_folders() : tree_.cpath_dirs) {
    const std::string location = fmt::format("{}/{}", dir.native(), split_root(path).second);
    Pinned pinned = is_system ? read_toolchain(location) : read_disk(location);
    if (!pinned.file) continue;
    merged_locations_.lock()->try_emplace(path, location);
    return pinned;
  }
  return {};
}

Pinned Snapshot::read_recorded(const std::string& path) const {
  if (const auto found = tree_.known.find(path); found != tree_.known.end()) return found->second;
  const auto found = known_by_normal_path_.find(normal_path(path));
  return found == known_by_normal_path_.end() ? Pinned{} : found->second;
}

std::optional<std::string> Snapshot::locate(std::string_view path, std::span<const fs::path> toolchain_dirs) const {
  const auto [root, rest] = split_root(path);
  if (root.empty()) return path.starts_with('/') ? std::optional(std::string(path)) : std::nullopt;
  // Joined as text, since `operator/` would let a second slash start the path anew.
  const auto under = [rest = rest](const fs::path& dir) { return (dir.native() + '/').append(rest); };
  if (root == kSourceRoot && !tree_.source_path.empty()) return under(tree_.source_path.parent_path());
  for (std::size_t i = 0; i < tree_.include_dirs.size(); ++i) {
    if (root == include_root(i)) return under(tree_.include_dirs[i]);
  }
  for (std::size_t i = 0; i < toolchain_dirs.size(); ++i) {
    if (root == toolchain_root(i)) return under(toolchain_dirs[i]);
  }
  return std::nullopt;
}

Pinned Snapshot::read_toolchain(const std::string& location) {
  {
    const auto files = toolchain_files_.lock();
    if (const auto found = files->by_path.find(location); found != files->by_path.end()) return found->second;
  }
  check_file_count();
  Pinned pinned{read_source(location), {}};
  if (pinned.file) pinned.identity = normal(location);

  const auto files = toolchain_files_.lock();
  if (pinned.file) ++files->present_count;
  return files->by_path.try_emplace(location, std::move(pinned)).first->second;
}

std::string Snapshot::digest_at(const std::string& path, std::span<const fs::path> toolchain_dirs) {
  const auto digest_of = [](const SourcePtr& file) { return file ? file->digest : std::string(); };
  if (const auto scanned = scanned_digests_.find(path); scanned != scanned_digests_.end())
    return std::string(scanned->second);
  const auto location = is_toolchain_path(path) ? locate(path, toolchain_dirs) : std::nullopt;
  if (!location) return digest_of(read(path, toolchain_dirs).file);
  {
    const auto files = toolchain_files_.lock();
    if (const auto found = files->by_path.find(*location); found != files->by_path.end())
      return digest_of(found->second.file);
    if (const auto found = files->digests.find(*location); found != files->digests.end()) return found->second;
  }
  std::string found = digest_of_source(*location);
  return toolchain_files_.lock()->digests.try_emplace(*location, std::move(found)).first->second;
}

void Snapshot::check_file_count() const {
  const std::size_t toolchain_count = toolchain_files_.lock()->present_count;
  if (disk_.file_count() + toolchain_count > limits::kFiles)
    throw CompileError(fmt::format("{} includes more than the limit of {} files", tree_.name, limits::kFiles));
}

std::string Snapshot::display(std::string text, std::span<const fs::path> toolchain_dirs) const {
  if (!contains(text, "/<")) return text;
  const auto show_root = [&](std::string_view root, const fs::path& dir) {
    text = replace_all(text, fmt::format("{}/", root), dir.empty() ? "" : (dir / "").native());
  };
  for (std::size_t i = 0; i < tree_.links.size(); ++i) {
    // The rest of the message is about the linked program's files.
    const std::size_t at = text.find(link_root(i));
    if (at != std::string::npos)
      return text.substr(0, at) + tree_.links[i]->display(text.substr(at + link_root(i).size()), toolchain_dirs);
  }
  text = replace_all(text, kBorrowedRootStart, "/<");
  if (contains(text, kCpathRoot) || contains(text, kSystemRoot)) {
    const auto locations = merged_locations_.lock();
    for (const auto& [path, location] : *locations) text = replace_path(text, path, location);
  }
  text = replace_path(text, main_path_, tree_.source_path.empty() ? tree_.name : tree_.source_path.native());
  for (const auto& header : tree_.headers)
    text = replace_path(text, fmt::format("{}/{}", kSourceRoot, header.first), header.first);
  show_root(kSourceRoot, tree_.source_path.parent_path());
  show_root(kHeadersRoot, {});
  for (std::size_t i = 0; i < tree_.include_dirs.size(); ++i) show_root(include_root(i), tree_.include_dirs[i]);
  for (std::size_t i = 0; i < toolchain_dirs.size(); ++i) show_root(toolchain_root(i), toolchain_dirs[i]);
  return text;
}

}  // namespace cukiln
