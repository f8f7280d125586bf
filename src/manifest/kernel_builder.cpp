// The build.toml of Hugging Face's kernel-builder. Its five formats differ in little that concerns device code.
#include <fmt/format.h>

#include "manifest/import.hpp"
#include "manifest/toml_reader.hpp"
#include "model/target.hpp"

namespace cukiln {

BuildDescription parse_kernel_builder(std::string_view text, const fs::path& path) {
  const TomlReader toml(text, path);
  const toml::table& root = toml.root();
  if (!root.contains("general")) toml.fail(root, "general", "is missing, so this is no build.toml of kernel-builder");
  const fs::path dir = fs::absolute(path).parent_path();
  BuildDescription build;
  for (const char* binding : {"torch", "tvm-ffi"}) {
    if (root.contains(binding))
      build.notes.push_back(fmt::format("dropped [{}], which is the host's binding code", binding));
  }
  const toml::table& sections = toml.table(root, "kernel");
  for (const auto& item : sections) {
    const std::string name(item.first.str());
    const toml::table& section = toml.table(sections, name);
    const std::string backend = toml.text(section, section.contains("backend") ? "backend" : "language");
    if (!backend.empty() && backend != "cuda" && backend != "cuda-hipify") {
      build.notes.push_back(fmt::format("dropped [kernel.{}], which is for {}", name, backend));
      continue;
    }
    CompileStep step{{}, dir, toml.texts(section, "cuda-flags"), toml.texts(section, "cuda-capabilities"), name};
    try {
      parse_targets(step.archs);
    } catch (const ArgumentError& error) {
      toml.fail(*section.get("cuda-capabilities"), "cuda-capabilities", fmt::format("is wrong: {}", error.what()));
    }
    for (const std::string& include : toml.texts(section, "include"))
      step.flags.insert(step.flags.end(), {"-I", include});
    for (const std::string& dependency : toml.texts(section, "depends")) {
      if (dependency != "torch")
        build.notes.push_back(
            fmt::format("[kernel.{}] depends on {}: add its folders to `include_dirs`", name, dependency));
    }
    if (section.contains("cuda-minver"))
      build.notes.push_back(fmt::format("[kernel.{}] needs CUDA {} or later", name, toml.text(section, "cuda-minver")));
    if (section.contains("cxx-flags"))
      build.notes.push_back(fmt::format("dropped the cxx-flags of [kernel.{}], which are the host's", name));
    for (const std::string& source : toml.texts(section, "src")) {
      step.source = dir / source;
      if (source.ends_with(".cu")) build.steps.push_back(step);
    }
  }
  return build;
}

}  // namespace cukiln
