// `cukiln bundle list`, `verify`, `diff` and `extract`, which only read bundles.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "bundle/changes.hpp"
#include "bundle/reader.hpp"
#include "cache/variants.hpp"
#include "commands.hpp"
#include "output.hpp"
#include "prebuild/shipped_operators.hpp"
#include "resolve/configuration.hpp"
#include "util/digest.hpp"
#include "util/log.hpp"
#include "util/text.hpp"

namespace cukiln::tool {
namespace {

// Each kernel's JSON, by its row of the table.
using KernelRows = std::map<std::vector<std::string>, Object>;

struct Module {
  std::string name;
  EntryPtr entry;
};

// The records of a bundle's modules, by the encoded key of their program.
std::map<std::string, std::vector<Module>> modules_by_program(BundleReader& reader) {
  std::map<std::string, std::vector<Module>> programs;
  for (const std::string& name : reader.modules()) {
    const EntryPtr entry = reader.describe(name);
    programs[encode(entry->program)].push_back({.name = name, .entry = entry});
  }
  return programs;
}

void add_kernel_rows(const Arguments& arguments, const Entry& entry, const std::string& module,
                     const std::string& variant, KernelRows& rows) {
  const std::string compiler =
      fmt::format("{} {}", enum_name(entry.program.compiler), version_text(entry.compiler.version));
  const std::string options = fmt::format("{}", fmt::join(entry.program.options, " "));
  for (const KernelRecord& kernel : entry.kernels) {
    Object json = arguments.json ? kernel_json(kernel) : Object::object();
    if (arguments.json) json.update(entry_json(entry));
    json["module"] = module;
    json["variant"] = variant;
    rows.emplace(std::vector{entry.program.name, kernel.name, arch_spelling(entry.target), compiler, variant, options},
                 std::move(json));
  }
}

std::vector<std::string> signers_of(BundleReader& reader) {
  std::vector<std::string> keys;
  std::ranges::transform(reader.signers(), std::back_inserter(keys), &PublicKey::text);
  return keys;
}

void list_libraries(const Arguments& arguments, BundleReader& reader) {
  std::map<std::vector<std::string>, Object> libraries;
  for (const auto& [library, hash] : reader.libraries()) {
    Object json{{"extension", library.name}, {"sha256", hash}, {"arguments", library.arguments}};
    json["signed_by"] = signers_of(reader);
    std::vector<std::string> requirements;
    for (const auto& [name, value] : library.requirements) {
      json["built_for"][name] = value;
      requirements.push_back(fmt::format("{} {}", name, value));
    }
    libraries.emplace(std::vector{library.name, hash.substr(0, kDigestLength), list_text(requirements)}, json);
  }
  std::vector<std::vector<std::string>> rows{{"EXTENSION", "HOST LIBRARY", "BUILT FOR"}};
  for (const auto& [row, json] : libraries) {
    rows.push_back(row);
    if (arguments.json) print_json(json);
  }
  if (arguments.json || libraries.empty()) return;
  print_line("");
  print_table(rows);
}

// Logs, and returns, the programs of operators that this release of cukiln would not find in the bundle.
std::vector<std::string> note_other_releases(BundleReader& reader) {
  std::set<std::string> found;
  for (const std::string& module : reader.modules()) {
    const EntryPtr entry = reader.describe(module);
    if (is_operator_of_other_release(entry->program)) found.insert(entry->program.name);
  }
  std::vector<std::string> names(found.begin(), found.end());
  if (!names.empty()) {
    log_line(fmt::format("the operators in {} are for another release of cukiln, and this one will miss them: {}",
                         reader.path().native(), list_text(names)));
  }
  return names;
}

void print_verified(const Arguments& arguments, BundleReader& reader) {
  const std::string& file = arguments.files.front();
  const std::size_t modules = reader.modules().size();
  const std::vector<std::string> signers = signers_of(reader);
  const std::vector<std::string> of_other_releases = note_other_releases(reader);
  const bundle::Part& part = reader.part();
  if (arguments.json) {
    Object json{{"bundle", file}, {"ok", true}, {"modules", modules}};
    if (!signers.empty()) json["signed_by"] = signers;
    if (!of_other_releases.empty()) json["operators_of_other_releases"] = of_other_releases;
    if (part.count != 0) json["part"] = fmt::format("{}/{}", part.number, part.count);
    return print_json(json);
  }
  print_line(fmt::format("{}: ok, {}", file, contents_text(modules, reader.libraries().size())));
  if (part.count != 0) print_line(fmt::format("part {} of {}", part.number, part.count));
  for (const std::string& key : signers) print_line("signed by " + key);
}

std::string_view change_name(BundleChange::Kind kind) {
  if (kind == BundleChange::Kind::added) return "added";
  return kind == BundleChange::Kind::removed ? "removed" : "changed";
}

void print_change(const Arguments& arguments, const BundleChange& change) {
  const BundleItem& item = change.item;
  if (!arguments.json) {
    return print_line(fmt::format("{} {}{}{}", change_name(change.kind), item.text(), change.reason.empty() ? "" : ": ",
                                  change.reason));
  }
  print_json({{"change", change_name(change.kind)},
              {"kind", item.kind},
              {"program", item.program},
              {"name", item.name},
              {"target", item.target},
              {"options", item.options},
              {"reason", change.reason}});
}

}  // namespace

int bundle_list(const Arguments& arguments) {
  BundleReader reader(arguments.files.front());
  const std::vector<std::string> signers = signers_of(reader);
  KernelRows kernels;
  for (const auto& [key, modules] : modules_by_program(reader)) {
    std::vector<EntryPtr> entries;
    std::ranges::transform(modules, std::back_inserter(entries), &Module::entry);
    const std::set<std::string> disputed = disputed_headers(entries);
    for (const auto& [name, entry] : modules)
      add_kernel_rows(arguments, *entry, name, variant_of(*entry, disputed).id, kernels);
  }
  std::vector<std::vector<std::string>> rows{{"PROGRAM", "KERNEL", "ARCH", "COMPILER", "VARIANT", "OPTIONS"}};
  for (auto& [row, json] : kernels) {
    rows.push_back(row);
    json["signed_by"] = signers;
    if (arguments.json) print_json(json);
  }
  if (!arguments.json) print_table(rows);
  list_libraries(arguments, reader);
  if (!arguments.json && !signers.empty())
    print_line(fmt::format("\nsigned by {}", fmt::join(signers, "\nsigned by ")));
  note_other_releases(reader);
  return 0;
}

int bundle_verify(const Arguments& arguments) {
  const std::string& file = arguments.files.front();
  try {
    const std::shared_ptr<BundleReader> reader = open_trusted_bundle(file);
    reader->verify();
    print_verified(arguments, *reader);
    return 0;
  } catch (const FormatError& error) {
    if (arguments.json) print_json({{"bundle", file}, {"ok", false}, {"error", error.what()}});
    throw;
  }
}

int bundle_diff(const Arguments& arguments) {
  const BundleContents before = BundleReader(arguments.files.at(0)).contents();
  const BundleContents after = BundleReader(arguments.files.at(1)).contents();
  const std::vector<BundleChange> changes = changes_between(before, after);
  for (const BundleChange& change : changes) print_change(arguments, change);
  if (arguments.json) return 0;
  const auto count = [&](BundleChange::Kind kind) { return std::ranges::count(changes, kind, &BundleChange::kind); };
  print_line(fmt::format("{} added, {} removed, {} changed", count(BundleChange::Kind::added),
                         count(BundleChange::Kind::removed), count(BundleChange::Kind::changed)));
  return 0;
}

int bundle_extract(const Arguments& arguments) {
  const fs::path folder = arguments.out;
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))
    throw UsageError(fmt::format("-o {} must be a folder that is new or empty", arguments.out));
  BundleReader(arguments.files.front()).for_each_file([&](const std::string& name, const std::string& bytes) {
    // The bundle chooses the names, and must not lead out of the folder.
    if (contains(name, "..")) throw FormatError(fmt::format("the bundle's member {} has `..` in its name", name));
    const fs::path path = folder / name;
    fs::create_directories(path.parent_path());
    write_output(path, bytes, {});
    if (arguments.json) print_json({{"file", path}});
    if (!arguments.json) print_line(path);
  });
  return 0;
}

}  // namespace cukiln::tool
