#include "compiler/nvcc_tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <set>

#include "model/virtual_path.hpp"
#include "source/preprocessed.hpp"
#include "toolchain/nvcc.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The files of a Makefile rule, after its target.
std::vector<std::string> prerequisites(std::string_view rules) {
  const std::string text = replace_all(replace_all(rules.substr(rules.find(':') + 1), "\\\n", " "), "\\ ", "\1");
  std::vector<std::string> paths;
  for (const std::string_view word : split(text, kSpaces)) paths.push_back(replace_all(word, "\1", " "));
  return paths;
}

}  // namespace

NvccTree::NvccTree(Workbench& bench, const Unit& unit) : bench_(bench), unit_(unit), roots_(unit.snapshot.roots()) {
  const SourceTree& tree = unit.snapshot.tree();
  roots_.emplace(roots_.begin(), kSourceRoot);
  std::set<std::string> paths = unit.snapshot.named_paths();
  for (const auto& known : tree.known) paths.insert(known.first);
  for (const auto& header : tree.headers) paths.insert(fmt::format("{}/{}", kHeadersRoot, header.first));
  for (const std::string& path : unit.snapshot.absent_paths()) bench.read(unit, path);
  for (const std::string& path : paths) {
    while (padding_.size() < 2 * static_cast<std::size_t>(std::ranges::count(split(path, "/"), ".."))) padding_ += "/d";
  }

  std::map<std::string, fs::path> copies;
  for (const std::string& path : paths) {
    const std::string root = path.substr(0, path.find(">/") + 1);
    const Pinned pinned = has(roots_, root) ? bench.read(unit, path) : Pinned{};
    if (!pinned.file) continue;
    const fs::path copy = dir() / (copy_dir(root) + path.substr(root.size()));
    fs::create_directories(copy.parent_path());
    // Two paths of one file must be one file, for `#pragma once`.
    const auto [first, is_new] = copies.try_emplace(pinned.identity, copy);
    if (is_new) write_file(copy, line_marker(1, bench.shown_path(unit, path)) + pinned.file->text, dir());
    if (!fs::exists(copy)) fs::create_hard_link(first->second, copy);
  }
  for (const std::string& root : roots_) {
    fs::create_directories(dir() / copy_dir(root));
    if (root != kSourceRoot) search_flags_.push_back("-I" + copy_dir(root));
  }
  for (std::size_t i = 0; i < roots_.size() && !tree.is_closed; ++i) {
    const fs::path real = unit.snapshot.display(roots_[i] + "/");
    if (!real.is_absolute()) continue;
    fs::create_directory_symlink(real, dir() / fmt::format("real{}", i));
    search_flags_.push_back(fmt::format("{}real{}", i == 0 ? "-Xcompiler=-iquote," : "-I", i));
  }
}

std::string NvccTree::copy_dir(const std::string& root) const {
  return fmt::format("copy{}{}", std::ranges::find(roots_, root) - roots_.begin(), padding_);
}

std::string NvccTree::write_beside_source(const std::string& name, std::string_view text) const {
  std::string path = copy_dir(roots_.front()) + "/" + name;
  write_file(dir() / path, text, dir());
  return path;
}

void NvccTree::note_dependencies(std::string_view rules, fs::file_time_type start) {
  for (const std::string& path : prerequisites(rules)) {
    // The rules also list the names that `#line` gives, which need not be files.
    const bool is_file = path.starts_with("real") || fs::exists(dir() / path);
    if (is_file && !path.starts_with("copy")) note_dependency(path, start);
  }
}

void NvccTree::note_dependency(const std::string& path, fs::file_time_type start) {
  const std::string virtual_path = with_virtual_paths(path);
  const bool is_users = virtual_path != path || unit_.snapshot.named_paths().contains(path);
  const SourcePtr on_disk = read_source(dir() / path);
  const SourcePtr pinned = is_users ? bench_.read(unit_, virtual_path).file : on_disk;
  std::error_code error;
  if (!on_disk || on_disk != pinned || fs::last_write_time(dir() / path, error) > start) {
    throw CompileError(
        fmt::format("{} changed after its program was made, and nvcc reads it from disk; make the program again",
                    unit_.snapshot.display(virtual_path)));
  }
  if (!is_users) bench_.note(system_file_path(path), on_disk->digest);
  // nvcc does not say by which name it was found, so each that it could have had is probed in the user's folders.
  constexpr int kLongestName = 4;
  std::size_t slash = path.size();
  for (int parts = 0; parts < kLongestName && slash > 0 && (slash = path.rfind('/', slash - 1)) != std::string::npos;
       ++parts) {
    if (contains(std::string_view(path).substr(slash), "/..")) break;
    for (const std::string& root : std::span(roots_).subspan(is_users ? 0 : 1))
      bench_.read(unit_, root + path.substr(slash));
  }
}

std::string NvccTree::with_virtual_paths(std::string log) const {
  for (std::size_t i = 0; i < roots_.size(); ++i) {
    for (const std::string& name : {fmt::format("real{}/", i), copy_dir(roots_[i]) + "/"}) {
      log = replace_all(replace_all("\n" + log, "\n./" + name, "\n" + name), "\n" + name, "\n" + roots_[i] + "/")
                .substr(1);
    }
  }
  return log;
}

}  // namespace cukiln
