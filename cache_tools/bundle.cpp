// `cukiln bundle create`, `list` and `verify`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "build.hpp"
#include "bundle/reader.hpp"
#include "bundle/writer.hpp"
#include "cache/variants.hpp"
#include "output.hpp"
#include "util/digest.hpp"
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

// What follows the count of modules.
std::string libraries_text(std::size_t count) {
  if (count == 0) return {};
  return fmt::format(", {} host {}", count, count == 1 ? "library" : "libraries");
}

void list_libraries(const Arguments& arguments, BundleReader& reader) {
  std::map<std::vector<std::string>, Object> libraries;
  for (const auto& [library, hash] : reader.libraries()) {
    Object json{{"extension", library.name}, {"sha256", hash}, {"arguments", library.arguments}};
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

}  // namespace

int bundle_create(const Arguments& arguments) {
  check_output(arguments.out, arguments.files);
  const BuildResult result = build_plans(arguments, Purpose::bundle);
  if (result.has_failed) throw Error(fmt::format("{} was not written, since kernels failed", arguments.out));
  const BundleContents& contents = result.contents;
  if (contents.entries.empty() && contents.libraries.empty())
    throw Error(fmt::format("{} was not written, since there is no kernel to put in it", arguments.out));
  const std::string bytes = write_bundle(contents);
  write_output(arguments.out, bytes, {result.sources.begin(), result.sources.end()});
  if (!arguments.json)
    print_line(fmt::format("wrote {}: {} module{}{}, {}", arguments.out, contents.entries.size(),
                           contents.entries.size() == 1 ? "" : "s", libraries_text(contents.libraries.size()),
                           size_text(bytes.size())));
  return 0;
}

int bundle_list(const Arguments& arguments) {
  BundleReader reader(arguments.files.front());
  KernelRows kernels;
  for (const auto& [key, modules] : modules_by_program(reader)) {
    std::vector<EntryPtr> entries;
    std::ranges::transform(modules, std::back_inserter(entries), &Module::entry);
    const std::set<std::string> disputed = disputed_headers(entries);
    for (const auto& [name, entry] : modules)
      add_kernel_rows(arguments, *entry, name, variant_of(*entry, disputed).id, kernels);
  }
  std::vector<std::vector<std::string>> rows{{"PROGRAM", "KERNEL", "ARCH", "COMPILER", "VARIANT", "OPTIONS"}};
  for (const auto& [row, json] : kernels) {
    rows.push_back(row);
    if (arguments.json) print_json(json);
  }
  if (!arguments.json) print_table(rows);
  list_libraries(arguments, reader);
  return 0;
}

int bundle_verify(const Arguments& arguments) {
  const std::string& file = arguments.files.front();
  try {
    BundleReader reader(file);
    reader.verify();
    const std::size_t count = reader.modules().size();
    if (arguments.json) print_json({{"bundle", file}, {"ok", true}, {"modules", count}});
    if (!arguments.json)
      print_line(fmt::format("{}: ok, {} modules{}", file, count, libraries_text(reader.libraries().size())));
    return 0;
  } catch (const FormatError& error) {
    if (arguments.json) print_json({{"bundle", file}, {"ok", false}, {"error", error.what()}});
    throw;
  }
}

}  // namespace cukiln::tool
