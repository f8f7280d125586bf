// A program as bytes, which is how Python pickles one.
#include <algorithm>
#include <cukiln/error.hpp>
#include <cukiln/settings.hpp>
#include <random>

#include "runtime/state.hpp"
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

struct Saved {
  std::string token;
  ProgramKey key;
  std::string name;
  /// None for a program from a bundle, and else one.
  std::vector<SavedFile> source;
  std::vector<std::string> include_dirs;
  std::vector<SavedFile> headers;
  std::vector<SavedFile> files;
  bool is_closed = false;
  std::vector<std::string> group;
  std::vector<std::string> archs;
  std::vector<std::string> bundles;
};

void fields(Is<Saved> auto& self, auto&& visit) {
  visit("token", self.token);
  visit("key", self.key);
  visit("name", self.name);
  visit("source", self.source);
  visit("include_dirs", self.include_dirs);
  visit("headers", self.headers);
  visit("files", self.files);
  visit("is_closed", self.is_closed);
  visit("group", self.group);
  visit("archs", self.archs);
  visit("bundles", self.bundles);
}

// Kernels that were saved one by one must still share their program's variables.
struct ByToken : std::map<std::string, std::weak_ptr<ProgramState>> {};

std::string heading() { return encode("cukiln program", version()); }

std::shared_ptr<ProgramState> make_state(Saved saved) {
  SourceTree tree{.name = saved.key.name,
                  .source = nullptr,
                  .include_dirs = {saved.include_dirs.begin(), saved.include_dirs.end()},
                  .is_closed = saved.is_closed};
  for (SavedFile& source : saved.source) {
    tree.source = make_source(std::move(source.text), saved.name);
    tree.source_path = source.path;
  }
  for (SavedFile& header : saved.headers) tree.headers[header.path] = make_source(std::move(header.text), header.path);
  for (SavedFile& file : saved.files)
    tree.known[file.path] = {make_source(std::move(file.text), file.path), file.identity};
  const ProgramOptions options{.name = saved.name,
                               .kernels = saved.group,
                               .bundles = {saved.bundles.begin(), saved.bundles.end()},
                               .archs = saved.archs};
  auto state = std::make_shared<ProgramState>(std::move(saved.key), std::move(tree), options);
  state->token = saved.token;
  return state;
}

}  // namespace

std::string Program::save() const {
  const SourceTree& tree = state_->snapshot.tree();
  Saved saved{{}, state_->key,    state_->name,  {}, {tree.include_dirs.begin(), tree.include_dirs.end()},      {},
              {}, tree.is_closed, state_->group, {}, {state_->bundle_paths.begin(), state_->bundle_paths.end()}};
  if (tree.source) saved.source.push_back({tree.source_path, {}, tree.source->text});
  for (const auto& [name, header] : tree.headers) saved.headers.push_back({name, {}, header->text});
  std::map<std::string, Pinned> files = tree.known;
  for (const std::string& path : state_->snapshot.named_paths()) files[path] = state_->snapshot.read(path);
  for (const auto& [path, pinned] : files) saved.files.push_back({path, pinned.identity, pinned.file->text});
  std::ranges::transform(state_->targets, std::back_inserter(saved.archs), arch_spelling);

  const auto lock = lock_state();
  if (state_->token.empty()) {
    std::random_device random;
    state_->token = digest(encode(random(), random(), random(), random()));
    immortal<ByToken>()[state_->token] = state_;
  }
  saved.token = state_->token;
  return heading() + encode(saved);
}

Program Program::restore(std::string_view saved) {
  if (!saved.starts_with(heading()))
    throw FormatError("the program was saved by another release of cukiln; make it again from its source");
  auto contents = decode<Saved>(saved.substr(heading().size()));
  const std::string token = contents.token;
  const Claim claim("restore " + token);
  if (const auto lock = lock_state(); auto state = immortal<ByToken>()[token].lock()) return Program(std::move(state));
  auto state = make_state(std::move(contents));
  const auto lock = lock_state();
  immortal<ByToken>()[token] = state;
  return Program(std::move(state));
}

}  // namespace cukiln
