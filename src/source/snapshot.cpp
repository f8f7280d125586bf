#include "source/snapshot.hpp"

#include <fmt/format.h>

#include <cukiln/error.hpp>
#include <deque>
#include <set>

#include "model/limits.hpp"
#include "model/virtual_path.hpp"
#include "source/includes.hpp"
#include "source/stand_ins.hpp"
#include "util/digest.hpp"
#include "util/sync.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// "/<include1>/a/b.h" is "/<include1>" and "a/b.h". An absolute path has no root.
std::pair<std::string_view, std::string_view> split_root(std::string_view path) {
  const std::size_t end = path.starts_with("/<") ? path.find(">/") : std::string_view::npos;
  if (end == std::string_view::npos) return {"", path};
  return {path.substr(0, end + 1), path.substr(end + 2)};
}

std::string normal(std::string_view path) { return fs::path(path).lexically_normal(); }

std::string identity_of(const fs::path& path) {
  std::error_code error;
  const fs::path canonical = fs::canonical(path, error);
  return error ? path : canonical;
}

Pinned find_known(const std::map<std::string, Pinned>& files, const std::string& path) {
  if (files.empty()) return {};
  if (const auto found = files.find(path); found != files.end()) return found->second;
  // Another architecture may reach a file by another spelling.
  const auto [root, rest] = split_root(path);
  for (const auto& [other, pinned] : files) {
    const auto [other_root, other_rest] = split_root(other);
    if (other_root == root && normal(other_rest) == normal(rest)) return pinned;
  }
  return {};
}

}  // namespace

Snapshot::Snapshot(SourceTree tree, std::span<const std::string> pre_includes)
    : tree_(std::move(tree)),
      main_path_(fmt::format("{}/{}", kSourceRoot, tree_.name.substr(tree_.name.rfind('/') + 1))) {
  if (!tree_.source_path.empty()) by_identity_[identity_of(tree_.source_path)] = tree_.source;
  if (tree_.source) read_named_headers(pre_includes);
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

void Snapshot::read_named_headers(std::span<const std::string> pre_includes) {
  struct Pending {
    std::string path;
    std::vector<Include> includes;
    std::size_t depth;
  };
  named_files_ = {tree_.source};
  std::deque<Pending> queue{{main_path_, scan_includes(tree_.source->text), 1}};
  for (const std::string& name : pre_includes) queue.front().includes.push_back({name, true});
  const std::vector<std::string> search = roots();
  std::set<std::string> seen;

  const auto follow = [&](const Pending& from, const std::string& path) {
    Pinned pinned;
    try {
      pinned = read(path);
    } catch (const CompileError&) {
      // It may lie in a branch that is never taken. If the compiler wants it, the error comes again.
      if (file_count_ >= limits::kFiles) throw;
      return true;
    }
    (pinned.file ? named_paths_ : absent_paths_).insert(path);
    if (pinned.file && seen.insert(pinned.identity).second) {
      if (from.depth > limits::kIncludeDepth) {
        throw CompileError(fmt::format("the includes of {} are nested deeper than the limit of {}, at {}", tree_.name,
                                       limits::kIncludeDepth, display(path)));
      }
      named_files_.push_back(pinned.file);
      queue.push_back({path, scan_includes(pinned.file->text), from.depth + 1});
    }
    return pinned.file != nullptr;
  };
  for (; !queue.empty(); queue.pop_front()) {
    const Pending& from = queue.front();
    for (const Include& include : from.includes) {
      if (include.name.starts_with('/')) {
        follow(from, include.name);
      } else if (!include.quoted || !follow(from, from.path.substr(0, from.path.rfind('/') + 1) + include.name)) {
        for (auto root = search.begin(); root != search.end() && !follow(from, *root + "/" + include.name);) ++root;
      }
    }
  }
}

const std::pair<const std::string, SourcePtr>* Snapshot::header_at(std::string_view path) const {
  const auto header = tree_.headers.empty() ? tree_.headers.end() : tree_.headers.find(normal(split_root(path).second));
  return header == tree_.headers.end() ? nullptr : &*header;
}

Pinned Snapshot::read(const std::string& path, std::span<const fs::path> toolchain_dirs) {
  if (path == main_path_) return {tree_.source, "source"};
  for (std::size_t i = 0; i < tree_.links.size(); ++i) {
    if (path.starts_with(link_root(i))) return tree_.links[i]->read(path.substr(link_root(i).size()));
  }
  if (path.starts_with(kStandInRoot)) {
    const std::string name = normal(path.substr(kStandInRoot.size() + 1));
    auto text = stand_in(name);
    return text ? Pinned{make_source(std::move(*text), name), "stand-in:" + name} : Pinned{};
  }
  if (is_user_path(path)) {
    if (const auto* header = header_at(path)) return {header->second, "header:" + header->first};
    if (Pinned pinned = find_known(tree_.known, path); pinned.file || tree_.is_closed) return pinned;
  }
  const auto location = locate(path, toolchain_dirs);
  return location ? pin(path, *location) : Pinned{};
}

std::optional<fs::path> Snapshot::locate(std::string_view path, std::span<const fs::path> toolchain_dirs) const {
  const auto [root, rest] = split_root(path);
  if (root.empty()) return path.starts_with('/') ? std::optional(fs::path(path)) : std::nullopt;
  // Joined as text, since `operator/` would let a second slash start the path anew.
  const auto under = [rest = rest](const fs::path& dir) { return fs::path(fmt::format("{}/{}", dir.native(), rest)); };
  if (root == kSourceRoot && !tree_.source_path.empty()) return under(tree_.source_path.parent_path());
  for (std::size_t i = 0; i < tree_.include_dirs.size(); ++i) {
    if (root == include_root(i)) return under(tree_.include_dirs[i]);
  }
  for (std::size_t i = 0; i < toolchain_dirs.size(); ++i) {
    if (root == toolchain_root(i)) return under(toolchain_dirs[i]);
  }
  return std::nullopt;
}

Pinned Snapshot::pin(const std::string& path, const fs::path& location) {
  const bool is_user = is_user_path(path);
  const std::string key = is_user ? path : "toolchain:" + location.native();
  {
    const auto lock = lock_state();
    if (const auto found = pins_.find(key); found != pins_.end()) return found->second;
    if (file_count_ >= limits::kFiles) {
      throw CompileError(fmt::format("{} includes more than the limit of {} files", tree_.name, limits::kFiles));
    }
  }
  Pinned pinned{read_source(location), {}};
  if (pinned.file) pinned.identity = is_user ? identity_of(location) : normal(location.native());

  const auto lock = lock_state();
  if (pinned.file) {
    pinned.file = by_identity_.try_emplace(pinned.identity, pinned.file).first->second;
    ++file_count_;
  }
  return pins_.try_emplace(key, std::move(pinned)).first->second;
}

std::string Snapshot::display(std::string text, std::span<const fs::path> toolchain_dirs) const {
  const auto show_root = [&](std::string_view root, const fs::path& dir) {
    text = replace_all(text, fmt::format("{}/", root), dir.empty() ? "" : (dir / "").native());
  };
  for (std::size_t i = 0; i < tree_.links.size(); ++i) {
    // Each of these ends its message.
    const std::size_t at = text.find(link_root(i));
    if (at != std::string::npos)
      return text.substr(0, at) + tree_.links[i]->display(text.substr(at + link_root(i).size()), toolchain_dirs);
  }
  text = replace_all(text, main_path_, tree_.source_path.empty() ? tree_.name : tree_.source_path.native());
  for (const auto& header : tree_.headers) {
    text = replace_all(text, fmt::format("{}/{}", kSourceRoot, header.first), header.first);
  }
  show_root(kSourceRoot, tree_.source_path.parent_path());
  show_root(kHeadersRoot, {});
  for (std::size_t i = 0; i < tree_.include_dirs.size(); ++i) show_root(include_root(i), tree_.include_dirs[i]);
  for (std::size_t i = 0; i < toolchain_dirs.size(); ++i) show_root(toolchain_root(i), toolchain_dirs[i]);
  return text;
}

}  // namespace cukiln
