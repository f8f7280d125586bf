// The flags of a command are its words from the first that starts with a dash, which skips the compiler and any
// launcher before it, up to the end of the command, without the source.
#include "import/build_description.hpp"

#include <algorithm>

#include "manifest/plan.hpp"
#include "model/limits.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

bool asks_for_cuda(const std::vector<std::string>& words) {
  const auto option = std::ranges::find(words, "-x");
  return words.end() - option >= 2 && option[1] == "cu";
}

void read_names(CompileStep& step) {
  constexpr std::string_view kNameFlag = "-DTORCH_EXTENSION_NAME=";
  for (const std::string& flag : step.flags) {
    if (flag.starts_with(kNameFlag)) step.extension = flag.substr(kNameFlag.size());
    // CMake puts the objects of each target in a folder of its own.
    const std::size_t folder_end = flag.find(".dir/");
    if (contains(flag, "CMakeFiles/") && folder_end != std::string::npos) step.target = flag.substr(0, folder_end);
  }
}

}  // namespace

std::optional<Language> language_of(const fs::path& source) {
  const std::string suffix = source.extension();
  if (suffix == ".cu" || suffix == ".cuh") return Language::cuda;
  if (has(split(".c .cc .cpp .cxx .c++ .C", " "), suffix)) return Language::host;
  return std::nullopt;
}

// The build may have been made on another machine, so only a folder's name can tell.
bool is_host_folder(const fs::path& dir) {
  const std::string name = dir.lexically_normal().native() + "/";
  // The toolkit's samples lie there too, and their headers are the user's to supply.
  const bool is_toolkit = name.starts_with("/usr/local/cuda") && contains(name, "/include/");
  return contains(name, "/torch/include/") || contains(name, "/include/python") || is_toolkit;
}

void BuildDescription::add_command(const fs::path& directory, const std::string& source,
                                   const std::vector<std::string>& words) {
  const std::optional<Language> language = asks_for_cuda(words) ? Language::cuda : language_of(source);
  if (!language && !has(words, "-shared")) return;
  CompileStep step{.source = directory / source, .directory = directory};
  const auto first = std::ranges::find_if(words, [](const std::string& word) { return word.starts_with('-'); });
  for (auto word = first; word != words.end() && *word != "&&"; ++word) {
    if ((*word == "--options-file" || *word == "-optf") && word + 1 != words.end()) {
      const std::string options = read_description(directory / *++word, limits::kIndexBytes);
      std::ranges::move(shell_words(options), std::back_inserter(step.flags));
    } else if (directory / *word != step.source) {
      step.flags.push_back(*word);
    }
  }
  if (!language) {
    link_flags = std::move(step.flags);
    return;
  }
  step.language = *language;
  read_names(step);
  steps.push_back(std::move(step));
}

}  // namespace cukiln
