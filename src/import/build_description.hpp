// What the readers of other tools' build files have in common: each turns its file into a list of compile steps.
//
// To read another kind of file, write such a function, and give it a row in the table in import.cpp.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "util/file.hpp"

namespace cukiln {

enum class Language : std::uint8_t { host, cuda };

/// The language that the name of a file stands for; nothing if it is not that of a source.
std::optional<Language> language_of(const fs::path& source);

/// Whether a folder is one of an install of torch, Python or CUDA, whose headers cukiln supplies by itself.
bool is_host_folder(const fs::path& dir);

/// How a build file compiles one source.
struct CompileStep {
  /// Absolute.
  fs::path source;
  /// What the relative paths among the flags start from.
  fs::path directory;
  std::vector<std::string> flags = {};
  /// The architectures, if the file gives them apart from the flags.
  std::vector<std::string> archs = {};
  /// The name of the part of the file that has this step, if it has named parts.
  std::string section = {};
  Language language = Language::cuda;
  /// The name of the torch extension that the source is for, if the file gives one.
  std::string extension = {};
  /// The same for all the sources of one library, in a file that builds several.
  std::string target = {};
};

/// What a build file says, and what to tell the user about it.
struct BuildDescription {
  std::vector<CompileStep> steps;
  std::vector<std::string> notes;
  /// The flags that link the library, if the file has that command.
  std::optional<std::vector<std::string>> link_flags;
  /// The sources may include the header that kernel-builder supplies.
  bool is_of_kernel_builder = false;

  /// Adds a whole command line that runs in `directory`, if it compiles `source` or links a shared library.
  void add_command(const fs::path& directory, const std::string& source, const std::vector<std::string>& words);
};

/// Each of these gives a `FormatError` for text that is not of its kind.
BuildDescription parse_kernel_builder(std::string_view text, const fs::path& path);
BuildDescription parse_ninja(std::string_view text, const fs::path& path);
BuildDescription parse_compile_commands(std::string_view text, const fs::path& path);

}  // namespace cukiln
