// The list of macros takes a scan of 2,000 files, so the cache keeps it for each install of torch.
#include "extension/light/torch_headers.hpp"

#include <algorithm>

#include "extension/inputs.hpp"
#include "model/limits.hpp"
#include "source/includes.hpp"
#include "util/digest.hpp"
#include "util/parallel.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// These are often tested, and torch defines them only for Windows, for ROCm, or for a compiler that lacks them.
constexpr std::string_view kDefinedElsewhere =
    "NOMINMAX WIN32_LEAN_AND_MEAN _USE_MATH_DEFINES _DEBUG CUB_VERSION __has_attribute __has_builtin";

// The other folders are those of libraries that torch's usual headers do not include. The headers of operators, which
// are most of the rest, define no macro.
std::vector<fs::path> headers_with_macros(const TorchDirs& dirs) {
  std::vector<fs::path> paths;
  for (const fs::path& dir : dirs.paths()) {
    for (const char* name : {"ATen", "c10", "pybind11", "THC", "torch"}) {
      std::error_code error;
      for (fs::recursive_directory_iterator entry(dir / name, error), end; entry != end; ++entry) {
        if (entry->path() == dir / "ATen" / "ops") entry.disable_recursion_pending();
        if (entry->is_regular_file()) paths.push_back(entry->path());
      }
    }
  }
  return paths;
}

}  // namespace

TorchDirs::TorchDirs(const ExtensionSpec& spec) : working_dir_(spec.working_dir) {
  for (const fs::path& dir : spec.platform.include_dirs) {
    if (!fs::exists(dir / "Python.h")) paths_.push_back(fs::weakly_canonical(dir));
  }
}

bool TorchDirs::holds(const fs::path& file) {
  const auto [known, is_new] = answers_by_folder_.try_emplace(file.parent_path(), false);
  if (is_new) {
    const std::string folder = fs::weakly_canonical(working_dir_ / known->first) / "";
    known->second =
        std::ranges::any_of(paths_, [&](const fs::path& dir) { return folder.starts_with((dir / "").native()); });
  }
  return known->second;
}

void add_defined_macros(std::string_view text, WordSet& names) {
  for (const std::string_view definition : scan_directives(text).definitions)
    names.emplace(split(definition, " \t\n\\(").front());
}

WordSet macros_of_torch(const Tools& tools) {
  constexpr std::size_t kLeastPerThread = 256;
  const std::string key =
      digest(encode("macros of torch", tools.key_of({}), stamps_of({tools.spec().platform.operator_schemas}, {})));
  std::optional<std::vector<std::string>> names;
  const auto find = [&] { return (names = tools.cache().get<std::vector<std::string>>(key)).has_value(); };
  tools.cache().find_or_build(key, "the list of torch's macros", find, [&] {
    const std::vector<fs::path> paths = headers_with_macros(TorchDirs(tools.spec()));
    std::vector<WordSet> by_file(paths.size());
    for_each_in_parallel(paths.size(), kLeastPerThread, [&](std::size_t i) {
      add_defined_macros(read_file(paths[i], limits::kEntryBytes).value_or(""), by_file[i]);
    });
    WordSet all;
    for (WordSet& some : by_file) all.merge(some);
    for (const std::string_view name : split(kDefinedElsewhere, " ")) all.erase(std::string(name));
    tools.cache().put(key, names.emplace(all.begin(), all.end()));
  });
  return {names->begin(), names->end()};  // NOLINT(bugprone-unchecked-optional-access): one of the two has set it.
}

}  // namespace cukiln
