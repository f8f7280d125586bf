// Turns a source and its options into a key, which holds no path of the machine, and a snapshot, which holds the paths.
#include "resolve/recipe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>

#include "compiler/unlisted_flags.hpp"
#include "model/virtual_path.hpp"
#include "reflect/demangle.hpp"
#include "resolve/configuration.hpp"
#include "resolve/destination.hpp"
#include "resolve/settings.hpp"
#include "source/expression.hpp"
#include "source/options.hpp"
#include "source/torch_release.hpp"
#include "util/child.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

void check_file_name(const std::string& name, std::string_view what) {
  constexpr std::size_t kLongest = 1000;
  const bool has_control_character = std::ranges::any_of(name, [](unsigned char letter) { return letter < ' '; });
  if (name.empty() || name.size() > kLongest || name.ends_with('/') || has_control_character) {
    throw ArgumentError(
        fmt::format("{} must be a file's name of 1 to {} bytes, with no control character", what, kLongest));
  }
}

// The programs that `other` is linked with come along, and each program is added once.
void add_link(const Recipe& other, ProgramKey& key, SourceTree& tree) {
  if (!other.has_source())
    throw ArgumentError(fmt::format("{} comes from a bundle, and so cannot be linked", other.name));
  if (other.key.compiler != key.compiler)
    throw ArgumentError(fmt::format("{} and {} must have the same compiler to be linked", key.name, other.name));
  std::vector<ProgramKey> keys = other.key.links;
  std::vector<std::shared_ptr<Snapshot>> snapshots = other.snapshot->tree().links;
  keys.emplace_back(other.key).links.clear();
  snapshots.push_back(other.snapshot);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (has(tree.links, snapshots[i])) continue;
    key.links.push_back(keys[i]);
    tree.links.push_back(snapshots[i]);
  }
}

void add_include_dirs(const std::vector<fs::path>& dirs, ProgramKey& key, SourceTree& tree) {
  for (const fs::path& dir : dirs) {
    key.options.push_back("-I" + include_root(tree.include_dirs.size()));
    tree.include_dirs.push_back(fs::absolute(dir.empty() ? "." : dir));
  }
}

// A release that the options name comes later, and so wins.
void add_torch_release(SourceTree& tree) {
  std::vector<fs::path> package_dirs = current_settings()->toolchain.package_dirs;
  if (package_dirs.empty()) package_dirs.push_back(install_dir().parent_path());
  if (auto flag = find_torch_release_flag(tree.include_dirs, package_dirs))
    tree.host_flags.insert(tree.host_flags.begin(), std::move(*flag));
}

std::vector<std::string> group_of(const std::vector<std::string>& kernels) {
  SymbolSet declared;
  std::ranges::transform(kernels, std::back_inserter(declared.kernels), normalise_kernel_name);
  SymbolSet sorted;
  sorted.merge(declared);
  return std::move(sorted.kernels);
}

}  // namespace

// With no NVRTC, a bundle may still have the program, which an NVRTC that knew the flags has built.
void check_unlisted(const std::vector<std::string>& flags, Compiler compiler) {
  if (flags.empty()) return;
  // Some of nvcc's flags run programs or write files.
  if (compiler == Compiler::nvcc) refuse_unknown_option(flags.front());
  const std::shared_ptr<Configuration> configuration = Configuration::current();
  if (configuration->settings().on_miss == OnMiss::never) return;
  constexpr Target kTargetOfEveryNvrtc{.sm = 80};
  if (const auto toolchain = configuration->toolchain(compiler, {.target = kTargetOfEveryNvrtc}))
    check_unlisted_flags(*toolchain, configuration->settings().limits, flags);
}

bool Recipe::is_in_group(const KernelRecord& kernel) const {
  if (group.empty()) return false;
  return !is_template_instance(kernel.symbol) || std::ranges::binary_search(group, kernel.name);
}

RecipePtr recipe_of_source(SourcePtr source, const fs::path& path, ProgramOptions options,
                           std::span<const RecipePtr> links) {
  check_file_name(options.name, "a program's name");
  const Options flags = flags_of(options);
  check_unlisted(flags.unlisted, options.compiler);
  SourceTree tree{.name = logical_name(options.name),
                  .source = std::move(source),
                  .source_path = path,
                  .cpath_dirs = cpath_folders(),
                  .host_flags = flags.host_flags};
  ProgramKey key{
      .name = tree.name, .source = tree.source->digest, .compiler = options.compiler, .options = flags.flags};
  if (current_settings()->debug && !has(key.options, "--device-debug")) key.options.emplace_back("--device-debug");
  for (const auto& dirs : {options.include_dirs, flags.include_dirs, flags.system_dirs})
    add_include_dirs(dirs, key, tree);
  add_torch_release(tree);
  for (auto& [name, text] : options.headers) {
    check_file_name(name, "a header's name");
    tree.headers[fs::path(name).lexically_normal()] = make_source(std::move(text), name);
  }
  for (const auto& [name, header] : tree.headers) key.headers.push_back({name, header->digest});
  for (const RecipePtr& other : links) add_link(*other, key, tree);
  return std::make_shared<const Recipe>(recipe_of_key(std::move(key), std::move(tree), options));
}

RecipePtr recipe_of_file(const fs::path& path, ProgramOptions options, std::span<const RecipePtr> links) {
  SourcePtr source = read_source(path);
  if (!source) throw CompileError(fmt::format("there is no source file {}", path.native()));
  if (options.name.empty()) options.name = path.filename();
  return recipe_of_source(std::move(source), fs::absolute(path), std::move(options), links);
}

Recipe recipe_of_key(ProgramKey key, SourceTree tree, const ProgramOptions& options) {
  Recipe recipe{.key = std::move(key), .name = options.name};
  recipe.snapshot = std::make_shared<Snapshot>(std::move(tree), pre_includes(recipe.key.options), recipe.key.options);
  recipe.targets = parse_targets(options.archs);
  recipe.flag_targets = flag_targets_of(options);
  recipe.group = group_of(options.kernels);
  for (const fs::path& path : options.bundles) recipe.bundle_paths.push_back(fs::absolute(path));
  using Replaced = BundleSearchPath::Replaced;
  recipe.bundles = BundleSearchPath(recipe.bundle_paths, recipe.has_source() ? Replaced::dropped : Replaced::kept);
  return recipe;
}

}  // namespace cukiln
