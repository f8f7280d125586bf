// Each bundle becomes a table from items to the builds that it has of them. It may have several of one item, as when a
// recording has met one program with two texts of a header.
#include "bundle/changes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "util/text.hpp"

namespace cukiln {
namespace {

template <class Build>
using Builds = std::map<BundleItem, std::vector<Build>>;

// An input that only one has proves nothing: other kernels in a module can make the compiler look at more.
std::string first_differing_file(const std::vector<Input>& ours, const std::vector<Input>& theirs) {
  for (const Input& input : ours) {
    const auto other = std::ranges::lower_bound(theirs, input.path, {}, &Input::path);
    if (other != theirs.end() && other->path == input.path && other->digest != input.digest)
      return fmt::format("the file {} differs", input.path);
  }
  return {};
}

bool have_other_toolchain_headers(const Entry& one, const Entry& other) {
  if (!one.folded_inputs || !other.folded_inputs) return false;
  return one.folded_inputs->paths == other.folded_inputs->paths &&
         one.folded_inputs->digest != other.folded_inputs->digest;
}

// Each `difference` is empty for two builds that are as good as the same.
std::string difference(const EntryPtr& one, const EntryPtr& other) {
  if (one->program.source != other->program.source) return "the source differs";
  if (one->program.headers != other->program.headers) return "the headers in memory differ";
  if (one->program.links != other->program.links) return "the programs that it is linked with differ";
  if (std::string file = first_differing_file(one->inputs, other->inputs); !file.empty()) return file;
  if (one->program.compiler != other->program.compiler || one->compiler.build_id != other->compiler.build_id)
    return "the compiler differs";
  if (one->revision != other->revision) return "the release of cukiln differs";
  if (have_other_toolchain_headers(*one, *other)) return "the headers of CUDA or of the system differ";
  return one->requested == other->requested && one->data != other->data ? "the code differs" : "";
}

std::string difference(const ExtensionLibraryPtr& one, const ExtensionLibraryPtr& other) {
  if (std::string file = first_differing_file(one->inputs, other->inputs); !file.empty()) return file;
  return one->data != other->data ? "the code differs" : "";
}

std::string difference(const std::string& one, const std::string& other) {
  return one == other ? "" : fmt::format("one has {}, and the other {}", one, other);
}

BundleItem item_of(const std::string& kind, const std::string& name, const Entry& entry) {
  return {.kind = kind,
          .program = entry.program.name,
          .name = name,
          .target = arch_spelling(entry.target) + (entry.target.output == Output::ltoir ? " LTO-IR" : ""),
          .options = entry.program.options};
}

Builds<EntryPtr> kernels_of(const BundleContents& contents) {
  Builds<EntryPtr> builds;
  for (const EntryPtr& entry : contents.entries) {
    for (const KernelRecord& kernel : entry->kernels) builds[item_of("kernel", kernel.name, *entry)].push_back(entry);
  }
  return builds;
}

Builds<ExtensionLibraryPtr> libraries_of(const BundleContents& contents) {
  Builds<ExtensionLibraryPtr> builds;
  for (const ExtensionLibraryPtr& library : contents.libraries) {
    std::vector<std::string> needs;
    for (const auto& [name, value] : library->requirements) needs.push_back(fmt::format("{} {}", name, value));
    std::ranges::transform(library->nvcc_targets, std::back_inserter(needs), arch_spelling);
    std::ranges::copy(library->cpu_features, std::back_inserter(needs));
    const BundleItem item{.kind = "library",
                          .name = library->name,
                          .target = list_text(needs, needs.size()),
                          .options = library->arguments};
    builds[item].push_back(library);
  }
  return builds;
}

Builds<std::string> constants_of(const BundleContents& contents) {
  Builds<std::string> builds;
  for (const EntryPtr& entry : contents.entries) {
    for (const ConstantRecord& constant : entry->constants) {
      const std::string value = std::visit([](auto number) { return fmt::to_string(number); }, constant.value());
      builds[item_of("constant", constant.expression, *entry)].push_back(value);
    }
  }
  return builds;
}

Builds<std::string> tunings_of(const BundleContents& contents) {
  Builds<std::string> builds;
  for (const auto& [key, choice] : contents.tunings) builds[{.kind = "tuning", .name = key}].push_back(choice);
  return builds;
}

// Why one of `ours` has no equal among `theirs`; empty if each has one.
template <class Build>
std::string first_unmatched(const std::vector<Build>& ours, const std::vector<Build>& theirs) {
  for (const Build& build : ours) {
    const auto is_same = [&](const Build& other) { return difference(build, other).empty(); };
    if (std::ranges::none_of(theirs, is_same)) return difference(build, theirs.front());
  }
  return {};
}

template <class Build>
void add_changes(const Builds<Build>& before, const Builds<Build>& after, std::vector<BundleChange>& changes) {
  for (const auto& [item, builds] : before) {
    const auto later = after.find(item);
    if (later == after.end()) {
      changes.push_back({BundleChange::Kind::removed, item});
      continue;
    }
    std::string reason = first_unmatched(builds, later->second);
    if (reason.empty()) reason = first_unmatched(later->second, builds);
    if (!reason.empty()) changes.push_back({BundleChange::Kind::changed, item, std::move(reason)});
  }
  for (const auto& [item, builds] : after) {
    if (!before.contains(item)) changes.push_back({BundleChange::Kind::added, item});
  }
}

}  // namespace

std::string BundleItem::text() const {
  if (kind == "tuning") return "the autotuning " + name;
  const std::string flags = options.empty() ? "" : fmt::format(" [{}]", fmt::join(options, " "));
  if (kind == "library") return fmt::format("the host library of {}{} for {}", name, flags, target);
  return fmt::format("{}{} of {}{} for {}", kind == "constant" ? "the constant " : "", name, program, flags, target);
}

std::vector<BundleChange> changes_between(const BundleContents& before, const BundleContents& after) {
  std::vector<BundleChange> changes;
  add_changes(kernels_of(before), kernels_of(after), changes);
  add_changes(constants_of(before), constants_of(after), changes);
  add_changes(libraries_of(before), libraries_of(after), changes);
  add_changes(tunings_of(before), tunings_of(after), changes);
  std::ranges::sort(changes, {}, &BundleChange::item);
  return changes;
}

}  // namespace cukiln
