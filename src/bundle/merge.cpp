// The parts of each sharded build are joined first. They cannot conflict, since one build could have made them all.
#include "bundle/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <map>

#include "bundle/changes.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

void append(const BundleContents& more, BundleContents& contents) {
  std::ranges::copy(more.entries, std::back_inserter(contents.entries));
  std::ranges::copy(more.libraries, std::back_inserter(contents.libraries));
  contents.tunings.insert(more.tunings.begin(), more.tunings.end());
}

// One machine would have used one compiler for each target.
void check_same_tools(const std::vector<const NamedBundle*>& parts) {
  std::map<std::pair<Compiler, Target>, std::pair<EntryPtr, std::string>> firsts;
  for (const NamedBundle* part : parts) {
    for (const EntryPtr& entry : part->contents.entries) {
      const auto& [first, name] =
          firsts.try_emplace({entry->program.compiler, entry->target}, entry, part->name).first->second;
      const bool has_other_compiler = first->compiler.build_id != entry->compiler.build_id;
      if (!has_other_compiler && first->revision == entry->revision) continue;
      throw Error(fmt::format("{} and {} are parts of one build, and were made by different {}", name, part->name,
                              has_other_compiler ? "compilers" : "releases of cukiln"));
    }
  }
}

// `stranger` is a part of another build, if one was given.
NamedBundle join_parts(const std::vector<const NamedBundle*>& parts, const NamedBundle* stranger) {
  check_same_tools(parts);
  NamedBundle whole{.name = parts.front()->name};
  std::map<std::uint32_t, std::string> names;
  for (const NamedBundle* part : parts) {
    const auto [earlier, is_new] = names.emplace(part->contents.part.number, part->name);
    if (!is_new)
      throw Error(fmt::format("{} and {} are both part {} of one build", earlier->second, part->name, earlier->first));
    append(part->contents, whole.contents);
  }
  const bundle::Part& first = parts.front()->contents.part;
  std::uint32_t missing = 1;
  while (names.contains(missing)) ++missing;
  if (missing > first.count) return whole;
  if (stranger != nullptr) {
    throw Error(fmt::format(
        "{} and {} are parts of different builds. Their manifests, sources, architectures or settings, such "
        "as CUKILN_DEBUG, differ",
        whole.name, stranger->name));
  }
  throw Error(
      fmt::format("{} is part {} of {}, and part {} is missing", whole.name, first.number, first.count, missing));
}

std::vector<NamedBundle> with_parts_joined(const std::vector<NamedBundle>& bundles) {
  std::vector<NamedBundle> wholes;
  std::map<std::string, std::vector<const NamedBundle*>> parts_by_build;
  for (const NamedBundle& bundle : bundles) {
    if (bundle.contents.part.count == 0) {
      wholes.push_back(bundle);
    } else {
      parts_by_build[bundle.contents.part.build].push_back(&bundle);
    }
  }
  for (const auto& [build, parts] : parts_by_build) {
    const bundle::Part& ours = parts.front()->contents.part;
    const auto stranger = std::ranges::find_if(bundles, [&](const NamedBundle& other) {
      return other.contents.part.count == ours.count && other.contents.part.build != ours.build;
    });
    wholes.push_back(join_parts(parts, stranger == bundles.end() ? nullptr : &*stranger));
  }
  return wholes;
}

std::vector<std::string> conflicts_between(const BundleContents& one, const BundleContents& other) {
  std::vector<std::string> conflicts;
  for (const BundleChange& change : changes_between(one, other)) {
    if (change.kind == BundleChange::Kind::changed)
      conflicts.push_back(fmt::format("{} ({})", change.item.text(), change.reason));
  }
  return conflicts;
}

[[noreturn]] void throw_conflict(const std::vector<NamedBundle>& wholes, const NamedBundle& later) {
  constexpr std::size_t kMostListed = 5;
  const auto earlier = std::ranges::find_if(
      wholes, [&](const NamedBundle& other) { return !conflicts_between(other.contents, later.contents).empty(); });
  throw Error(fmt::format("{} and {} have different builds of {}", earlier->name, later.name,
                          list_text(conflicts_between(earlier->contents, later.contents), kMostListed)));
}

}  // namespace

BundleContents merge_bundles(const std::vector<NamedBundle>& bundles) {
  const std::vector<NamedBundle> wholes = with_parts_joined(bundles);
  BundleContents merged;
  for (const NamedBundle& bundle : wholes) {
    if (!conflicts_between(merged, bundle.contents).empty()) throw_conflict(wholes, bundle);
    append(bundle.contents, merged);
  }
  return merged;
}

}  // namespace cukiln
