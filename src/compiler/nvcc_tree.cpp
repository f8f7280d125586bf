// Sorts each path that the preprocessor looks up into one of three kinds. The user's files come from the snapshot, as
// copies. The system's headers are read from disk, and hashed before and after. Two marker names, which a prelude tests
// with `__has_include`, show where the system's folders are and that the lookups really come here.
#include "compiler/nvcc_tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>

#include "dialect/preprocessed.hpp"
#include "model/virtual_path.hpp"
#include "toolchain/nvcc.hpp"
#include "util/child.hpp"
#include "util/text.hpp"
#include "worker/lookups/protocol.hpp"

namespace cukiln {
namespace {

constexpr std::string_view kPreludeName = "__cukiln_prelude.h";

// The search for this name, which is nowhere, shows each folder that the compiler searches.
constexpr std::string_view kSearchMarker = "/__cukiln_search";

// This name is found only through `look_up`.
constexpr std::string_view kInterceptMarker = "/__cukiln_intercepted";

std::string prelude_with(const std::string& macros) {
  return fmt::format(
      "#if __has_include(<{}>) || !__has_include(<{}>)\n"
      "#error cukiln cannot see which headers this host compiler reads; it needs a gcc or clang that runs on this "
      "machine and is not linked statically\n"
      "#endif\n{}{}",
      kSearchMarker.substr(1), kInterceptMarker.substr(1), line_marker(1, "<command-line>"), macros);
}

}  // namespace

NvccTree::NvccTree(Compilation& compilation, const Unit& unit, const std::string& macros)
    : compilation_(compilation), unit_(unit) {
  std::vector<std::string> roots = unit.snapshot.roots();
  roots.emplace(roots.begin(), kSourceRoot);
  roots.emplace_back(kCpathRoot);
  for (const std::string& root : roots) {
    const std::string folder = fmt::format("{}{}", lookups::kFolderPrefix, roots_.size());
    fs::create_directory(dir() / folder);
    roots_[folder] = root;
    if (root == kCpathRoot) {
      cpath_folder_ = folder;
    } else if (root != kSourceRoot) {
      search_flags_.push_back("-I" + folder);
    }
  }
  write_file(dir() / kPreludeName, prelude_with(macros), dir());
  // nvcc's own `--pre-include` would come after CUDA's headers.
  search_flags_.push_back(fmt::format("-Xcompiler=-include,{}", kPreludeName));
}

CommandResult NvccTree::compile(std::vector<std::string> command, std::string_view source, const std::string& reason) {
  write_file(dir() / lookups::kSourcePath, source, dir());
  command.insert(command.end(), search_flags_.begin(), search_flags_.end());
  command.emplace_back(lookups::kSourcePath);
  // The worker's own variables are those of the time when it started, and not the program's.
  command.insert(command.begin(),
                 {"/bin/sh", "-c", R"(unset CPLUS_INCLUDE_PATH; export CPATH="$0"; exec "$@")", cpath_folder_});
  const fs::path library = helper_path("lookups.so");
  if (!fs::exists(library)) throw ToolchainError(fmt::format("{} is missing; install cukiln again", library.native()));
  const CommandJob job{.words = std::move(command), .directory = dir(), .lookup_library = library};
  CommandResult result =
      compilation_.run(job, {.tool = "nvcc", .subject = unit_.description(), .reason = reason},
                       [this](const std::string& path) { return FileReply{.identity = look_up(path)}; });
  if (!result.error.empty()) return {.error = "nvcc failed", .log = std::move(result.log)};
  check_system_files();
  return result;
}

std::string NvccTree::look_up(const std::string& path) {
  if (path.ends_with(kSearchMarker) || path.ends_with(kInterceptMarker)) return look_up_marker(path);
  if (path.starts_with('/')) return is_system_path(path) ? look_up_in_system(path) : look_up_in_snapshot(path);
  const std::size_t slash = path.find('/');
  const auto root = roots_.find(path.substr(0, slash));
  if (root == roots_.end() || slash == std::string::npos || path == lookups::kSourcePath) return path;
  return look_up_in_snapshot(root->second + path.substr(slash));
}

std::string NvccTree::look_up_marker(const std::string& path) {
  if (path.ends_with(kInterceptMarker)) {
    knows_system_dirs_ = true;
    return std::string(kPreludeName);
  }
  if (path.starts_with('/') && !knows_system_dirs_) {
    const fs::path dir = fs::path(path).parent_path();
    // gcc opens a system header by its real path, if that is shorter.
    for (const fs::path& spelling : {dir, fs::weakly_canonical(dir)}) system_dirs_.push_back(spelling / "");
  }
  return {};
}

// Any other absolute path is one that the user's code names. Only the compiler's own headers precede the prelude.
bool NvccTree::is_system_path(const std::string& path) const {
  return !knows_system_dirs_ ||
         std::ranges::any_of(system_dirs_, [&](const std::string& dir) { return path.starts_with(dir); });
}

std::string NvccTree::look_up_in_snapshot(const std::string& virtual_path) {
  const Pinned pinned = compilation_.read(unit_, virtual_path);
  if (!pinned.file) return {};
  // Two paths of one file must be one file, for `#pragma once`.
  const auto [copy, is_new] = copies_.try_emplace(pinned.identity, fmt::format("copy{}", copies_.size()));
  if (is_new) {
    const std::string marker = line_marker(1, compilation_.shown_path(unit_, virtual_path));
    write_file(dir() / copy->second, marker + pinned.file->text, dir());
  }
  return copy->second;
}

std::string NvccTree::look_up_in_system(const std::string& path) {
  const auto [known, is_new] = system_digests_.try_emplace(path);
  if (is_new) {
    known->second = digest_of_tool_input(system_file_path(path)).value_or("");
    compilation_.add_input(system_file_path(path), known->second);
  }
  return known->second.empty() ? "" : path;
}

// The preprocessor read these from disk itself, some time after they were hashed.
void NvccTree::check_system_files() const {
  for (const auto& [path, hash] : system_digests_) {
    if (!hash.empty() && digest_of_tool_input(system_file_path(path)) != hash)
      throw CompileError(fmt::format("{} changed while nvcc was reading it; try again", path));
  }
}

}  // namespace cukiln
