// A program as bytes, which is how Python pickles one. The bytes hold the recipe with the text of its files, so the
// copy needs none of them on disk. They are read only by the release that wrote them.
#include <algorithm>
#include <cukiln/error.hpp>
#include <cukiln/settings.hpp>
#include <random>

#include "runtime/state.hpp"
#include "source/options.hpp"
#include "util/digest.hpp"
#include "util/sync.hpp"

namespace cukiln {
namespace {

struct SavedFile {
  std::string path;
  std::string identity;
  std::string text;
};

void fields(Is<SavedFile> auto& self, auto&& visit) {
  visit("path", self.path);
  visit("identity", self.identity);
  visit("text", self.text);
}

// One of `DiskRecord::items`. `text` has one element for a file, and none otherwise.
struct SavedItem {
  std::string key;
  std::string real_path;
  std::uint64_t inode = 0;
  std::vector<std::string> text = {};
};

void fields(Is<SavedItem> auto& self, auto&& visit) {
  visit("key", self.key);
  visit("real_path", self.real_path);
  visit("inode", self.inode);
  visit("text", self.text);
}

struct SavedListing {
  std::string folder;
  std::vector<std::string> names;
};

void fields(Is<SavedListing> auto& self, auto&& visit) {
  visit("folder", self.folder);
  visit("names", self.names);
}

struct SavedDisk {
  std::uint64_t time = 0;
  bool has_late_includes = false;
  std::vector<SavedItem> items = {};
  std::vector<SavedListing> listings = {};
};

void fields(Is<SavedDisk> auto& self, auto&& visit) {
  visit("time", self.time);
  visit("has_late_includes", self.has_late_includes);
  visit("items", self.items);
  visit("listings", self.listings);
}

struct SavedTree {
  /// None for a program from a bundle, and else one.
  std::vector<SavedFile> source;
  std::vector<std::string> include_dirs;
  std::vector<SavedFile> headers;
  std::vector<SavedFile> known;
  bool is_closed = false;
  SavedDisk disk;
  std::vector<Input> variant;
  std::vector<std::string> cpath_dirs;
  std::vector<std::string> host_flags;
};

void fields(Is<SavedTree> auto& self, auto&& visit) {
  visit("source", self.source);
  visit("include_dirs", self.include_dirs);
  visit("headers", self.headers);
  visit("known", self.known);
  visit("is_closed", self.is_closed);
  visit("disk", self.disk);
  visit("variant", self.variant);
  visit("cpath_dirs", self.cpath_dirs);
  visit("host_flags", self.host_flags);
}

struct Saved {
  std::string token;
  ProgramKey key;
  std::string name;
  SavedTree tree;
  std::vector<SavedTree> links;
  std::vector<std::string> group;
  std::vector<std::string> archs;
  std::vector<Target> flag_targets;
  std::vector<std::string> bundles;
  bool torch_types = false;
};

void fields(Is<Saved> auto& self, auto&& visit) {
  visit("token", self.token);
  visit("key", self.key);
  visit("name", self.name);
  visit("tree", self.tree);
  visit("links", self.links);
  visit("group", self.group);
  visit("archs", self.archs);
  visit("flag_targets", self.flag_targets);
  visit("bundles", self.bundles);
  visit("torch_types", self.torch_types);
}

// Kernels that were saved one by one must still share their program's variables.
struct ByToken : std::map<std::string, std::weak_ptr<ProgramState>> {};

// The revision tells apart two builds that call themselves one release.
std::string heading() { return encode("cukiln program", version(), build_revision()); }

SavedDisk save_disk(const DiskRecord& disk) {
  SavedDisk saved{.time = disk.time, .has_late_includes = disk.late_includes == LateIncludes::possible};
  for (const auto& [key, item] : disk.items) {
    saved.items.push_back({key, item.real_path, item.inode});
    if (item.file) saved.items.back().text.push_back(item.file->text);
  }
  for (const auto& [folder, names] : disk.listings) saved.listings.push_back({folder, names});
  return saved;
}

DiskRecord restore_disk(const SavedDisk& saved) {
  DiskRecord disk{.time = saved.time,
                  .late_includes = saved.has_late_includes ? LateIncludes::possible : LateIncludes::none};
  for (const SavedItem& item : saved.items) {
    disk.items[item.key] = {item.real_path, item.inode,
                            item.text.empty() ? nullptr : make_source(item.text.front(), item.key)};
  }
  for (const SavedListing& listing : saved.listings) disk.listings[listing.folder] = listing.names;
  return disk;
}

SavedTree save_tree(const Snapshot& snapshot) {
  const SourceTree& tree = snapshot.tree();
  SavedTree saved{.include_dirs = {tree.include_dirs.begin(), tree.include_dirs.end()},
                  .is_closed = tree.is_closed,
                  .disk = save_disk(snapshot.disk_record()),
                  .variant = tree.variant,
                  .cpath_dirs = {tree.cpath_dirs.begin(), tree.cpath_dirs.end()},
                  .host_flags = tree.host_flags};
  if (tree.source) saved.source.push_back({tree.source_path, {}, tree.source->text});
  for (const auto& [name, header] : tree.headers) saved.headers.push_back({name, {}, header->text});
  for (const auto& [path, pinned] : tree.known) saved.known.push_back({path, pinned.identity, pinned.file->text});
  return saved;
}

SourceTree restore_tree(const SavedTree& saved, const std::string& name) {
  SourceTree tree{.name = name,
                  .include_dirs = {saved.include_dirs.begin(), saved.include_dirs.end()},
                  .cpath_dirs = {saved.cpath_dirs.begin(), saved.cpath_dirs.end()},
                  .host_flags = saved.host_flags,
                  .is_closed = saved.is_closed,
                  .disk = restore_disk(saved.disk),
                  .variant = saved.variant};
  if (!saved.source.empty()) {
    tree.source = make_source(saved.source.front().text, name);
    tree.source_path = saved.source.front().path;
  }
  for (const SavedFile& header : saved.headers) tree.headers[header.path] = make_source(header.text, header.path);
  for (const SavedFile& file : saved.known) tree.known[file.path] = {make_source(file.text, file.path), file.identity};
  return tree;
}

Program restore_program(Saved saved) {
  SourceTree tree = restore_tree(saved.tree, saved.key.name);
  for (std::size_t i = 0; i < saved.links.size(); ++i) {
    const ProgramKey& key = saved.key.links.at(i);
    tree.links.push_back(
        std::make_shared<Snapshot>(restore_tree(saved.links[i], key.name), pre_includes(key.options), key.options));
  }
  const ProgramOptions options{.name = saved.name,
                               .kernels = saved.group,
                               .bundles = {saved.bundles.begin(), saved.bundles.end()},
                               .archs = saved.archs,
                               .torch_types = saved.torch_types};
  Recipe recipe = recipe_of_key(std::move(saved.key), std::move(tree), options);
  recipe.flag_targets = std::move(saved.flag_targets);
  Program program = make_program(std::make_shared<const Recipe>(std::move(recipe)), options);
  *program.state().token.lock() = saved.token;
  return program;
}

std::string token_of(const std::shared_ptr<ProgramState>& program) {
  std::random_device random;
  const std::string fresh = digest(encode(random(), random(), random(), random()));
  const auto token = program->token.lock();
  if (token->empty()) {
    *token = fresh;
    (*lock_process_wide<ByToken>())[fresh] = program;
  }
  return *token;
}

}  // namespace

std::string Program::save() const {
  const Recipe& recipe = *state_->recipe;
  Saved saved{.token = token_of(state_),
              .key = recipe.key,
              .name = recipe.name,
              .tree = save_tree(*recipe.snapshot),
              .group = recipe.group,
              .flag_targets = recipe.flag_targets,
              .bundles = {recipe.bundle_paths.begin(), recipe.bundle_paths.end()},
              .torch_types = state_->type_names == TypeNames::torch};
  for (const auto& linked : recipe.snapshot->tree().links) saved.links.push_back(save_tree(*linked));
  std::ranges::transform(recipe.targets, std::back_inserter(saved.archs), arch_spelling);
  return heading() + encode(saved);
}

Program Program::restore(std::string_view saved) {
  if (!saved.starts_with(heading()))
    throw FormatError("the program was saved by another release of cukiln; make it again from its source");
  auto contents = decode<Saved>(saved.substr(heading().size()));
  const std::string token = contents.token;
  const KeyedLock restoring("restore " + token);
  if (auto alive = (*lock_process_wide<ByToken>())[token].lock()) return Program(std::move(alive));
  Program program = restore_program(std::move(contents));
  (*lock_process_wide<ByToken>())[token] = program.state_;
  return program;
}

}  // namespace cukiln
