// `Bundle`: the programs of a bundle, by name, where there are no sources. Several may have one name, and differ in
// their options or their headers.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cukiln/bundle.hpp>
#include <cukiln/error.hpp>
#include <set>

#include "bundle/memory_file.hpp"
#include "bundle/reader.hpp"
#include "cache/variants.hpp"
#include "prebuild/program_names.hpp"
#include "resolve/configuration.hpp"
#include "runtime/state.hpp"
#include "source/options.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// One of the programs that a bundle has under a name.
struct Namesake {
  ProgramKey key;
  Variant variant;
};

// In the order of their ids.
std::vector<Namesake> namesakes_in(BundleReader& reader, const std::string& name) {
  std::map<std::string, Namesake> by_id;
  for (const auto& [program_id, module_names] : reader.programs_named(logical_name(name))) {
    std::vector<EntryPtr> modules;
    for (const std::string& module : module_names) modules.push_back(reader.describe(module));
    const std::set<std::string> disputed = disputed_headers(modules);
    for (const EntryPtr& module : modules) {
      const Variant variant = variant_of(*module, disputed);
      by_id.try_emplace(variant.id, Namesake{module->program, variant});
    }
  }
  std::vector<Namesake> namesakes;
  for (auto& item : by_id) namesakes.push_back(std::move(item.second));
  return namesakes;
}

std::string namesakes_text(const std::vector<Namesake>& namesakes) {
  std::vector<std::string> texts;
  for (const auto& [key, variant] : namesakes) {
    std::vector<std::string> paths;
    for (const Input& header : variant.headers) paths.push_back(header.path);
    texts.push_back(fmt::format("{} [{}]{}{}", variant.id, fmt::join(key.options, " "),
                                paths.empty() ? "" : " with its own ", list_text(paths, 3)));
  }
  return list_text(texts);
}

std::shared_ptr<BundleReader> latest_trusted(const std::shared_ptr<BundleReader>& reader) {
  std::shared_ptr<BundleReader> latest = BundleReader::latest(reader);
  latest->require_trust();
  return latest;
}

}  // namespace

Bundle::Bundle(const fs::path& path) : reader_(open_trusted_bundle(fs::absolute(path))) {}

Bundle::Bundle(std::span<const std::byte> bytes)
    : Bundle(file_in_memory({reinterpret_cast<const char*>(bytes.data()), bytes.size()})) {}

const fs::path& Bundle::path() const { return reader_->path(); }

Program Bundle::program(const std::string& name, const std::map<std::string, std::string>& defines, bool torch_types,
                        const std::string& variant) const {
  const auto reader = latest_trusted(reader_);
  const std::vector<Namesake> namesakes = namesakes_in(*reader, name);
  if (namesakes.empty()) throw NotCachedError(no_such_text(reader->path(), "program", name, programs()));

  const std::vector<std::string> wanted = parse_options(defines, {}).flags;
  std::vector<Namesake> matches;
  std::ranges::copy_if(namesakes, std::back_inserter(matches), [&](const Namesake& namesake) {
    const auto has_flag = [&](const std::string& flag) { return has(namesake.key.options, flag); };
    return std::ranges::all_of(wanted, has_flag) && (variant.empty() || variant == namesake.variant.id);
  });
  if (matches.empty()) {
    throw NotCachedError(fmt::format("{} has no `{}` with those macros{}; it has {}", reader->path().native(), name,
                                     variant.empty() ? "" : " and that variant", namesakes_text(namesakes)));
  }
  if (matches.size() > 1) {
    throw ArgumentError(
        fmt::format("{} has {} programs called `{}`; pick one by its `defines` or its `variant`, or give each a name "
                    "of its own: {}",
                    reader->path().native(), matches.size(), name, namesakes_text(matches)));
  }
  Namesake& match = matches.front();
  SourceTree tree{.name = match.key.name, .source = nullptr, .is_closed = true, .variant = match.variant.headers};
  const ProgramOptions options{.name = name, .bundles = {reader->path()}, .torch_types = torch_types};
  return make_program(std::make_shared<const Recipe>(recipe_of_key(std::move(match.key), std::move(tree), options)),
                      options);
}

std::vector<std::string> Bundle::programs() const {
  const auto reader = latest_trusted(reader_);
  std::set<std::string> names;
  for (const std::string& module : reader->modules()) names.insert(reader->describe(module)->program.name);
  return {names.begin(), names.end()};
}

}  // namespace cukiln
