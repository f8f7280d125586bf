#include "source/places.hpp"

#include <system_error>

#include "model/virtual_path.hpp"
#include "util/codec.hpp"
#include "util/digest.hpp"
#include "util/log.hpp"

namespace cukiln {

SourcePlaces::SourcePlaces(const Snapshot& snapshot, std::vector<fs::path> toolchain_dirs, fs::path text_dir)
    : toolchain_dirs_(std::move(toolchain_dirs)), text_dir_(std::move(text_dir)) {
  std::string paths = write_texts(snapshot);
  for (const auto& linked : snapshot.tree().links) paths += write_texts(*linked);
  digest_ = cukiln::digest(paths);
}

fs::path SourcePlaces::text_path(const SourceFile& file, const std::string& name) const {
  return text_dir_ / file.digest / fs::path(name).filename();
}

// Returns all the paths that the snapshot's files are found by.
std::string SourcePlaces::write_texts(const Snapshot& snapshot) const {
  const SourceTree& tree = snapshot.tree();
  std::map<std::string, SourcePtr> texts = tree.headers;
  if (tree.source_path.empty()) texts[tree.name] = tree.source;
  std::string paths = encode(tree.source_path.native());
  for (const fs::path& dir : tree.include_dirs) paths += encode(dir.native());
  for (const auto& [name, file] : text_dir_.empty() ? std::map<std::string, SourcePtr>() : texts) {
    const fs::path path = text_path(*file, name);
    paths += encode(path.native());
    try {
      fs::create_directories(path.parent_path());
      if (!fs::exists(path)) write_file(path, file->text, path.parent_path());
    } catch (const std::system_error& error) {
      log_once("sources", std::string("profilers will not find generated source: cannot write ") + error.what());
    }
  }
  return paths;
}

std::string SourcePlaces::real_path(const Snapshot& snapshot, const std::string& path) const {
  const SourceTree& tree = snapshot.tree();
  if (path == snapshot.main_path() && tree.source_path.empty())
    return text_dir_.empty() ? path : text_path(*tree.source, tree.name).native();
  if (const auto* header = is_user_path(path) ? snapshot.header_at(path) : nullptr)
    return text_dir_.empty() ? path : text_path(*header->second, header->first).native();
  return snapshot.display(path, toolchain_dirs_);
}

}  // namespace cukiln
