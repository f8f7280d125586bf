// Two machines name the same folders in the same order, wherever those lie, so a folder's number can stand for it. What
// is in a folder is compared through the library's inputs.
#include "extension/portable_request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "extension/flags.hpp"
#include "model/limits.hpp"
#include "source/includes.hpp"
#include "toolchain/nvcc.hpp"
#include "util/digest.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

std::string root_name(std::size_t index) { return fmt::format("/<folder{}>/", index + 1); }

// The same for a file that has been checked out with other line endings; empty if there is no file.
std::string digest_of_text(const fs::path& path) {
  const std::optional<std::string> bytes = read_file(path, limits::kEntryBytes);
  return bytes ? digest(clean_text(*bytes).value_or(*bytes)) : "";
}

bool holds_platform_headers(const fs::path& folder) {
  std::error_code error;
  return std::ranges::any_of(split("ATen/ATen.h torch/all.h Python.h cuda_runtime_api.h", " "),
                             [&](std::string_view mark) { return fs::exists(folder / mark, error); });
}

// Which compiler nvcc runs, and on how many threads, differs between machines.
Words without_machine_flags(Words flags) {
  for (auto flag = flags.begin(); flag != flags.end();) {
    const std::string name = flag->substr(0, flag->find('='));
    const bool has_value_next = name == *flag && flag + 1 != flags.end();
    if (has(split("--threads -t -ccbin --compiler-bindir", " "), name)) {
      flag = flags.erase(flag, flag + (has_value_next ? 2 : 1));
    } else {
      ++flag;
    }
  }
  return flags;
}

std::string first_difference(const Words& built, const Words& wanted) {
  const auto [theirs, ours] = std::ranges::mismatch(built, wanted);
  const auto shown = [](auto word, const Words& words) { return word == words.end() ? "nothing" : "`" + *word + "`"; };
  return fmt::format("its sources or flags have {} where these have {}", shown(theirs, built), shown(ours, wanted));
}

}  // namespace

PortableRequest::PortableRequest(const ExtensionSpec& spec)
    : working_dir_(spec.working_dir.empty() ? fs::current_path() : fs::absolute(spec.working_dir)) {
  // A loader may list its sources by a glob, whose order differs between machines.
  std::vector<std::size_t> order(spec.sources.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) { return fs::absolute(spec.sources[index]); });
  for (const std::size_t index : order) {
    arguments_.push_back(add_file(fs::absolute(spec.sources[index])));
    if (spec.source_flags.contains(index)) add_flags("its flags", spec.source_flags.at(index));
  }
  for (const fs::path& dir : spec.include_dirs) arguments_.push_back("-I" + add_folder(fs::absolute(dir / "")));
  add_flags("host flags", spec.cflags);
  if (spec.with_cuda) add_flags("CUDA flags", with_nvcc_variables(spec.cuda_cflags));
  add_flags("link flags", spec.ldflags);
  if (spec.dlink_flags) add_flags("device link flags", *spec.dlink_flags);
}

std::string PortableRequest::add_folder(const fs::path& folder) {
  const std::string path = folder / "";
  if (!has(folders_, path)) folders_.push_back(path);
  return root_name(std::ranges::find(folders_, path) - folders_.begin());
}

std::string PortableRequest::add_file(const fs::path& file) {
  return add_folder(file.parent_path()) + file.filename().native();
}

void PortableRequest::add_flags(const std::string& heading, const Words& fragments) {
  arguments_.push_back(heading + ":");
  std::string previous;
  for (const std::string& flag : without_machine_flags(split_flags(fragments))) {
    arguments_.push_back(portable_flag(flag, previous));
    previous = flag;
  }
}

std::string PortableRequest::portable_flag(const std::string& flag, const std::string& previous) {
  if (has(split("-I -L -isystem -iquote --include-path --system-include", " "), previous))
    return add_folder(working_dir_ / flag);
  for (const std::string_view option : split("-isystem= -isystem -I -L --include-path= -Wl,-rpath, -Wl,-rpath=", " ")) {
    if (flag.size() > option.size() && flag.starts_with(option))
      return std::string(option) + add_folder(working_dir_ / flag.substr(option.size()));
  }
  // It is an object to link, or a header to include first.
  const fs::path file = working_dir_ / flag;
  std::error_code error;
  if (flag.starts_with('-') || !fs::is_regular_file(file, error)) return flag;
  return fmt::format("{} with the digest {}", add_file(file), digest_of_text(file));
}

std::string PortableRequest::to_virtual(const fs::path& path) const {
  std::optional<std::size_t> nearest;
  for (std::size_t i = 0; i < folders_.size(); ++i) {
    const bool is_nearer = !nearest || folders_[i].size() > folders_[*nearest].size();
    if (is_nearer && path.native().starts_with(folders_[i])) nearest = i;
  }
  return nearest ? root_name(*nearest) + path.native().substr(folders_[*nearest].size()) : path.native();
}

fs::path PortableRequest::to_real(const std::string& path) const {
  for (std::size_t i = 0; i < folders_.size(); ++i) {
    if (path.starts_with(root_name(i))) return folders_[i] + path.substr(root_name(i).size());
  }
  return path;
}

std::optional<std::vector<Input>> PortableRequest::inputs_of(const std::vector<Input>& files) const {
  std::set<std::string> paths;
  std::set<std::string> names;
  for (const Input& file : std::set<Input>(files.begin(), files.end())) {
    const std::optional<std::string> bytes = read_file(file.path, limits::kEntryBytes);
    if (!bytes || digest(*bytes) != file.digest) return std::nullopt;
    paths.insert(to_virtual(file.path));
    const std::string text = clean_text(*bytes).value_or("");
    for (const HeaderUse& use : scan_directives(text).uses) {
      const std::optional<Include> header = spelled_header(use.operand);
      if (!header || header->name.starts_with('/')) continue;
      names.insert(header->name);
      if (header->quoted) paths.insert(to_virtual(fs::path(file.path).parent_path() / header->name));
    }
  }
  for (std::size_t i = 0; i < folders_.size(); ++i) {
    if (holds_platform_headers(folders_[i])) continue;
    for (const std::string& name : names) paths.insert(root_name(i) + name);
  }
  std::vector<Input> inputs;
  for (const std::string& path : paths) inputs.push_back({.path = path, .digest = digest_of_text(to_real(path))});
  return inputs;
}

std::string PortableRequest::difference_from(const ExtensionLibrary& library) const {
  if (library.arguments != arguments_) return first_difference(library.arguments, arguments_);
  for (const Input& input : library.inputs) {
    const fs::path path = to_real(input.path);
    const std::string current = digest_of_text(path);
    if (current == input.digest) continue;
    if (current.empty()) return fmt::format("{} is missing", path.native());
    return fmt::format("{} {}", path.native(), input.digest.empty() ? "was not there" : "has changed");
  }
  return {};
}

}  // namespace cukiln
