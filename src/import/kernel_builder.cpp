// The build.toml of Hugging Face's kernel-builder. Its five formats differ in little that concerns device code.
#include <fmt/format.h>

#include <algorithm>

#include "import/build_description.hpp"
#include "manifest/toml_reader.hpp"
#include "model/target.hpp"
#include "source/options.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The macros that kernel-builder's own CMake files give every CUDA source. NDEBUG is CMake's, for a release build.
std::vector<std::string_view> builder_macros(const TomlReader& toml) {
  const toml::table& root = toml.root();
  if (root.contains("tvm-ffi") && !root.contains("torch")) return {"NDEBUG", "CUDA_KERNEL"};
  // `backends` came with format 3, and only the builders of that format and later ones define USE_CUDA.
  const toml::table& general = toml.table(root, "general");
  if (general.contains("backends") || general.contains("edition"))
    return {"NDEBUG", "CUDA_KERNEL", "ENABLE_FP8", "USE_CUDA"};
  return {"NDEBUG", "CUDA_KERNEL", "ENABLE_FP8"};
}

// A section's flags come after the builder's, so a macro that the section defines or undefines is left out.
void add_macros(const std::vector<std::string_view>& macros, std::vector<std::string>& flags) {
  std::vector<std::string> unknown;
  const Options own = parse_options({}, flags, &unknown);
  for (const std::string_view macro : macros) {
    if (std::ranges::count(own.flags, macro, macro_of) == 0) flags.insert(flags.begin(), fmt::format("-D{}", macro));
  }
}

// Tells the user of the keys of the section [kernel.`name`] that a manifest has no place for.
void note_other_keys(const TomlReader& toml, const toml::table& section, const std::string& name,
                     std::vector<std::string>& notes) {
  for (const std::string& dependency : toml.texts(section, "depends")) {
    if (dependency != "torch")
      notes.push_back(fmt::format("[kernel.{}] depends on {}: add its folders to the manifest", name, dependency));
  }
  if (section.contains("cuda-minver"))
    notes.push_back(fmt::format("[kernel.{}] needs CUDA {} or later", name, toml.text(section, "cuda-minver")));
}

// The name that the builder gives the module and its operators, without the id of the build; empty if it is not
// torch's.
std::string extension_name(const TomlReader& toml) {
  if (!toml.root().contains("torch")) return {};
  const std::string name = toml.text(toml.table(toml.root(), "general"), "name");
  return replace_all(name.empty() ? toml.text(toml.table(toml.root(), "torch"), "name") : name, "-", "_");
}

// Adds a step for each source that `section` lists. Its headers are listed there too, and get none.
void add_sources(const TomlReader& toml, const toml::table& section, CompileStep step, BuildDescription& build) {
  step.extension = extension_name(toml);
  for (const std::string& source : toml.texts(section, "src")) {
    const std::optional<Language> language = language_of(source);
    if (!language || source.ends_with(".cuh")) continue;
    step.source = step.directory / source;
    step.language = *language;
    step.flags = toml.texts(section, *language == Language::cuda ? "cuda-flags" : "cxx-flags");
    add_macros(builder_macros(toml), step.flags);
    for (const std::string& include : toml.texts(section, "include"))
      step.flags.insert(step.flags.end(), {"-I", include});
    build.steps.push_back(step);
  }
}

// Adds the steps of the section [kernel.`name`].
void add_section(const TomlReader& toml, const toml::table& section, const std::string& name, const fs::path& dir,
                 BuildDescription& build) {
  const std::string backend = toml.text(section, section.contains("backend") ? "backend" : "language");
  const bool is_cuda = backend.empty() || backend == "cuda" || backend == "cuda-hipify";
  if (!is_cuda) return build.notes.push_back(fmt::format("dropped [kernel.{}], which is for {}", name, backend));

  const CompileStep step{
      .source = {}, .directory = dir, .archs = toml.texts(section, "cuda-capabilities"), .section = name};
  try {
    parse_targets(step.archs);
  } catch (const ArgumentError& error) {
    toml.fail(*section.get("cuda-capabilities"), "cuda-capabilities", fmt::format("is wrong: {}", error.what()));
  }
  note_other_keys(toml, section, name, build.notes);
  add_sources(toml, section, step, build);
}

}  // namespace

BuildDescription parse_kernel_builder(std::string_view text, const fs::path& path) {
  const TomlReader toml(text, path);
  const toml::table& root = toml.root();
  if (!root.contains("general")) toml.fail(root, "general", "is missing, and no build.toml of kernel-builder lacks it");
  BuildDescription build{.link_flags = std::vector<std::string>(), .is_of_kernel_builder = true};
  const fs::path dir = fs::absolute(path).parent_path();
  add_sources(toml, toml.table(root, "torch"), {.source = {}, .directory = dir}, build);
  if (root.contains("tvm-ffi")) build.notes.emplace_back("dropped [tvm-ffi], which is the host's binding code");
  const toml::table& sections = toml.table(root, "kernel");
  for (const auto& item : sections) {
    const std::string name(item.first.str());
    add_section(toml, toml.table(sections, name), name, dir, build);
  }
  return build;
}

}  // namespace cukiln
