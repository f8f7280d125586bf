// Each [[program]] becomes a source with its options and a list of kernels. That list is made from the patterns in
// `kernels`: each `{name}` is filled in from every combination of `variants` and `matrix`. The combinations are counted
// before they are made, so a small file cannot ask for more than memory holds.
//
// The values are checked by the code that a `Program` uses. `at_key` adds the file and line to its errors.
#include "manifest/manifest_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <cukiln/literal.hpp>
#include <utility>

#include "manifest/toml_reader.hpp"
#include "model/limits.hpp"
#include "source/expression.hpp"
#include "source/lexer.hpp"
#include "source/options.hpp"
#include "util/child.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// A value for each placeholder.
using Variant = std::map<std::string, std::string>;

// Replaces each `{name}`. Other braces are C++'s, and stay.
std::string fill_in(std::string_view pattern, const Variant& variant) {
  std::string text;
  for (std::size_t open = pattern.find('{'); open != std::string_view::npos; open = pattern.find('{')) {
    const std::size_t close = pattern.find('}', open);
    const std::string name(pattern.substr(open + 1, close - open - 1));
    const bool is_placeholder = close != std::string_view::npos && is_identifier(name);
    text += pattern.substr(0, open);
    if (!is_placeholder) {
      text += '{';
      pattern.remove_prefix(open + 1);
      continue;
    }
    if (!variant.contains(name))
      throw ArgumentError(fmt::format("`{{{}}}` has no value in `matrix` or `variants`", name));
    text += variant.at(name);
    pattern.remove_prefix(close + 1);
  }
  return text.append(pattern);
}

class ManifestParser {
 public:
  ManifestParser(std::string_view text, const fs::path& path)
      : toml_(text, path), dir_(fs::absolute(path).parent_path()) {}

  Plan parse() {
    const toml::table& root = toml_.root();
    check_version(root);
    toml_.check_keys(root, {"version", "archs", "program", "operator", "extension"});
    targets_ = targets_in(root);
    Plan plan;
    for (const toml::table* table : toml_.tables(root, "program")) {
      plan.programs.push_back(program(*table, plan.programs));
      index_by_name_.try_emplace(logical_name(plan.programs.back().options.name), plan.programs.size() - 1);
    }
    for (const toml::table* table : toml_.tables(root, "operator")) add_operators(*table, plan.operators);
    for (const toml::table* table : toml_.tables(root, "extension")) add_extension(*table, plan.extensions);
    if (plan.programs.empty() && plan.operators.empty() && plan.extensions.empty())
      toml_.fail(root, "program", "is missing: there is nothing to build");
    return plan;
  }

 private:
  void check_version(const toml::table& root) const {
    const toml::node* node = root.get("version");
    if (node == nullptr) return;
    const std::int64_t version = node->value_exact<std::int64_t>().value_or(0);
    if (version < kOldestManifestVersion || version > kManifestVersion) {
      toml_.fail(*node, "version",
                 fmt::format("is not {} or {}, which this cukiln reads; upgrade cukiln", kOldestManifestVersion,
                             kManifestVersion));
    }
    if (version == kOldestManifestVersion && root.contains("extension"))
      toml_.fail(*node, "version", fmt::format("must be {} in a manifest with an [[extension]]", kManifestVersion));
  }

  // The rest of cukiln checks the values, and this adds where they stand.
  template <class Action>
  auto at_key(const toml::table& table, std::string_view key, const Action& action) const {
    try {
      return action();
    } catch (const ArgumentError& error) {
      toml_.fail(table.contains(key) ? *table.get(key) : table, key, fmt::format("is wrong: {}", error.what()));
    }
  }

  [[nodiscard]] std::vector<Target> targets_in(const toml::table& table) const {
    return at_key(table, "archs", [&] { return parse_targets(toml_.texts(table, "archs")); });
  }

  // A value as C++ code.
  [[nodiscard]] std::string code(const toml::node& node, std::string_view key, LiteralStyle style = {}) const {
    if (node.is_string()) return node.as_string()->get();
    if (node.is_integer()) return literal(node.as_integer()->get(), style);
    if (node.is_floating_point()) return literal(node.as_floating_point()->get(), style);
    if (!node.is_boolean()) toml_.fail(node, key, "must be text, a number or a bool");
    return literal(node.as_boolean()->get(), style);
  }

  [[nodiscard]] Variant codes(const toml::table& table, LiteralStyle style = {}) const {
    Variant values;
    for (const auto& [key, node] : table) values[std::string(key.str())] = code(node, key.str(), style);
    return values;
  }

  void check_count(const toml::node& node, std::string_view key, double count) const {
    if (count > limits::kManifestKernels)
      toml_.fail(node, key, fmt::format("makes {} combinations, and the limit is {}", count, limits::kManifestKernels));
  }

  // A lone value counts as a list of one.
  [[nodiscard]] std::vector<std::string> values_of_axis(const toml::node& node, std::string_view name) const {
    if (!node.is_array()) return {code(node, name)};
    std::vector<std::string> values;
    for (const toml::node& item : *node.as_array()) values.push_back(code(item, name));
    if (values.empty()) toml_.fail(node, name, "has no values");
    return values;
  }

  // Each of `variants` with every combination of the values of `axes`. Each result will make `copies` kernels.
  [[nodiscard]] std::vector<Variant> combine(std::vector<Variant> variants, const toml::table& axes,
                                             std::string_view key, std::size_t copies) const {
    auto count = static_cast<double>(variants.size() * copies);
    for (const auto& [name, node] : axes) count *= node.is_array() ? static_cast<double>(node.as_array()->size()) : 1;
    check_count(axes, key, count);
    for (const auto& [name, node] : axes) {
      const std::vector<std::string> values = values_of_axis(node, name.str());
      // Checked again, since an empty list further on hides the size from the product above.
      check_count(axes, key, static_cast<double>(variants.size() * values.size()));
      for (Variant& variant : std::exchange(variants, {})) {
        if (variant.contains(std::string(name.str())))
          toml_.fail(node, name.str(), "is in both `matrix` and `variants`");
        for (const std::string& value : values) variants.emplace_back(variant)[std::string(name.str())] = value;
      }
    }
    return variants;
  }

  [[nodiscard]] std::vector<Variant> variants_of(const toml::table& table, std::size_t pattern_count) const {
    std::vector<Variant> listed;
    for (const toml::table* variant : toml_.tables(table, "variants")) listed.push_back(codes(*variant));
    if (table.contains("variants"))
      check_count(*table.get("variants"), "variants", static_cast<double>(listed.size() * pattern_count));
    if (listed.empty()) listed.emplace_back();
    return combine(std::move(listed), toml_.table(table, "matrix"), "matrix", pattern_count);
  }

  [[nodiscard]] std::vector<SymbolSet> kernels(const toml::table& table) const {
    const std::vector<std::string> patterns = toml_.texts(table, "kernels");
    const std::vector<Variant> variants = variants_of(table, patterns.size());
    if (patterns.empty() && !variants.front().empty())
      toml_.fail(table, "kernels", "is missing, so nothing uses `matrix` or `variants`");

    const Variant constants = codes(toml_.table(table, "constants"));
    std::map<std::string, SymbolSet> by_name;
    for (const Variant& variant : variants) {
      SymbolSet values;
      at_key(table, "constants", [&] {
        for (const auto& constant : constants)
          values.constants.push_back(normalise_expression(fill_in(constant.second, variant)));
      });
      for (const std::string& pattern : patterns) {
        const std::string name =
            at_key(table, "kernels", [&] { return normalise_kernel_name(fill_in(pattern, variant)); });
        by_name[name].kernels = {name};
        std::ranges::copy(values.constants, std::back_inserter(by_name[name].constants));
      }
      if (!table.contains("kernels")) by_name[""] = values;
    }
    std::vector<SymbolSet> result;
    for (const auto& item : by_name) result.emplace_back().merge(item.second);
    return result;
  }

  static void add_link(PlannedProgram& program, const PlannedProgram& linked, std::set<std::string>& names) {
    if (names.insert(linked.options.name).second) program.links.push_back({linked.source_path, linked.options});
  }

  // Fills in how the source is compiled, and returns the parsed flags of the key `options`.
  Options read_options(const toml::table& table, ProgramOptions& options) const {
    for (const std::string& dir : toml_.texts(table, "include_dirs")) options.include_dirs.push_back(dir_ / dir);
    options.defines = codes(toml_.table(table, "defines"), {.bools_as_numbers = true});
    at_key(table, "defines", [&] { return parse_options(options.defines, {}); });
    Options flags = at_key(table, "options", [&] { return parse_options({}, toml_.texts(table, "options")); });
    options.options = words_for(flags);
    for (const std::string& arch : flags.built_archs()) options.options.push_back("--gpu-code=" + arch);
    for (const auto& dirs : {flags.include_dirs, flags.system_dirs}) {
      for (const fs::path& dir : dirs) options.include_dirs.push_back(dir_ / dir);
    }
    if (table.contains("compiler"))
      options.compiler = at_key(table, "compiler", [&] { return compiler_from_name(toml_.text(table, "compiler")); });
    options.torch_types = toml_.boolean(table, "torch_types").value_or(false);
    return flags;
  }

  // Links `program` with the programs that it names, and with all that they link with. A program that others are linked
  // with, and that lists no kernels, is not built by itself.
  void read_links(const toml::table& table, PlannedProgram& program, std::vector<PlannedProgram>& earlier) const {
    std::set<std::string> linked_names;
    for (const std::string& name : toml_.texts(table, "link")) {
      const auto index = index_by_name_.find(logical_name(name));
      if (index == index_by_name_.end())
        toml_.fail(*table.get("link"), "link",
                   fmt::format("names {}, which is not a [[program]] before this one", name));
      PlannedProgram& other = earlier[index->second];
      for (const PlannedProgram& linked : other.links) add_link(program, linked, linked_names);
      add_link(program, other, linked_names);
      if (other.options.kernels.empty()) other.kernels.clear();
    }
  }

  [[nodiscard]] PlannedProgram program(const toml::table& table, std::vector<PlannedProgram>& earlier) const {
    toml_.check_keys(table, {"name", "source", "archs", "include_dirs", "defines", "options", "compiler", "link",
                             "torch_types", "kernels", "constants", "matrix", "variants"});
    PlannedProgram program;
    if (!table.contains("source")) toml_.fail(table, "source", "is missing from this [[program]]");
    program.source_path = existing_file(table, "source", toml_.text(table, "source"));
    ProgramOptions& options = program.options;
    options.name = table.contains("name") ? toml_.text(table, "name") : program.source_path.filename().string();
    const Options flags = read_options(table, options);
    if (!flags.unlisted.empty()) program.options_place = toml_.place(*table.get("options"));
    read_links(table, program, earlier);
    options.archs = toml_.texts(table, "archs");
    program.targets = options.archs.empty() ? targets_ : targets_in(table);
    if (program.targets.empty()) program.targets = at_key(table, "options", [&] { return parse_targets(flags.archs); });
    program.kernels = kernels(table);
    for (const SymbolSet& kernel : program.kernels)
      options.kernels.insert(options.kernels.end(), kernel.kernels.begin(), kernel.kernels.end());
    return program;
  }

  [[nodiscard]] fs::path existing_file(const toml::table& table, std::string_view key, const std::string& name) const {
    fs::path path = dir_ / name;
    std::error_code error;
    if (!fs::is_regular_file(path, error))
      toml_.fail(*table.get(key), key, fmt::format("names {}, which is not a file", path.native()));
    return path;
  }

  // Each source is a path, or a table of a path and its own flags.
  void read_sources(const toml::table& table, DeclaredExtension& extension) const {
    const toml::array* sources = table["sources"].as_array();
    if (sources == nullptr || sources->empty())
      toml_.fail(table.contains("sources") ? *table.get("sources") : table, "sources", "must be a list of files");
    for (const toml::node& item : *sources) {
      const toml::table* details = item.as_table();
      if (details == nullptr && !item.is_string())
        toml_.fail(item, "sources", R"(must hold only paths, and tables such as { path = "a.cu", flags = ["-O3"] })");
      if (details != nullptr) toml_.check_keys(*details, {"path", "flags"});
      const std::string name = details != nullptr ? toml_.text(*details, "path") : item.as_string()->get();
      if (details != nullptr) extension.source_flags[extension.sources.size()] = toml_.texts(*details, "flags");
      extension.sources.push_back(existing_file(table, "sources", name));
    }
  }

  void add_extension(const toml::table& table, std::vector<DeclaredExtension>& extensions) const {
    toml_.check_keys(table, {"name", "sources", "extra_include_paths", "extra_cflags", "extra_cuda_cflags",
                             "extra_ldflags", "with_cuda", "is_python_module", "kernel_builder", "archs"});
    if (!table.contains("name")) toml_.fail(table, "name", "is missing from this [[extension]]");
    DeclaredExtension extension{.name = toml_.text(table, "name"),
                                .extra_cflags = toml_.texts(table, "extra_cflags"),
                                .extra_cuda_cflags = toml_.texts(table, "extra_cuda_cflags"),
                                .extra_ldflags = toml_.texts(table, "extra_ldflags"),
                                .with_cuda = toml_.boolean(table, "with_cuda"),
                                .is_python_module = toml_.boolean(table, "is_python_module").value_or(true),
                                .working_dir = dir_};
    if (!is_identifier(extension.name)) toml_.fail(*table.get("name"), "name", "must be an identifier");
    if (std::ranges::count(extensions, extension.name, &DeclaredExtension::name) != 0)
      toml_.fail(*table.get("name"), "name", "is that of an earlier [[extension]]");
    read_sources(table, extension);
    for (const std::string& dir : toml_.texts(table, "extra_include_paths"))
      extension.extra_include_paths.push_back(dir_ / dir);
    if (toml_.boolean(table, "kernel_builder").value_or(false))
      extension.extra_include_paths.push_back(install_dir() / "include/cukiln/kernel_builder");
    for (const Target& target : table.contains("archs") ? targets_in(table) : targets_)
      extension.archs.push_back(arch_spelling(target));
    extensions.push_back(std::move(extension));
  }

  // The operator knows its own keys, and checks them when its kernels are listed.
  void add_operators(const toml::table& table, std::vector<PlannedOperator>& operators) const {
    if (!table.contains("name")) toml_.fail(table, "name", "is missing from this [[operator]]");
    const std::vector<Target> targets = table.contains("archs") ? targets_in(table) : targets_;
    toml::table axes;
    for (const auto& [key, node] : table) {
      if (key.str() != "name" && key.str() != "archs") axes.insert(key, node);
    }
    try {
      for (Variant& settings : combine({{}}, axes, "operator", 1)) {
        operators.push_back({.name = toml_.text(table, "name"),
                             .settings = std::move(settings),
                             .targets = targets,
                             .place = toml_.place(table)});
      }
    } catch (const FormatError& error) {
      // The copies in `axes` have no line of their own.
      throw FormatError(replace_all(error.what(), toml_.place(axes) + ":", toml_.place(table) + ":"));
    }
  }

  TomlReader toml_;
  fs::path dir_;
  std::vector<Target> targets_;
  /// The position of each program that has been read. Where several have one name, it is that of the first.
  std::map<std::string, std::size_t> index_by_name_;
};

}  // namespace

Plan parse_manifest(std::string_view text, const fs::path& path) { return ManifestParser(text, path).parse(); }

}  // namespace cukiln
