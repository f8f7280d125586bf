// A compile error sends an extension to torch's headers, unless it can be shown to be the user's own. Then the user
// hears of it in a second or two, and not after those have been parsed.
#include "extension/light/light_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "extension/host_log.hpp"
#include "model/limits.hpp"
#include "source/lexer.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

constexpr std::string_view kError = "error: ";

// The host compiler's messages for a name that nothing declares, with `%` for the name. g++'s come before clang's.
constexpr auto kUndeclared = std::to_array<std::string_view>({
    "'%' was not declared in this scope",
    "'%' is not a member of",
    "'%' does not name a type",
    "'%' has not been declared",
    "has no member named '%'",
    "use of undeclared identifier '%'",
    "no member named '%'",
    "unknown type name '%'",
});

// Its messages for a missing piece of punctuation. A missing declaration gives one of the above first.
constexpr auto kUnpunctuated = std::to_array<std::string_view>({"expected ';'", "expected ',' or ';'", "expected '}'"});

std::string_view undeclared_name_in(std::string_view message) {
  for (const std::string_view word : split(message, "'")) {
    const auto is_about_word = [&](std::string_view form) { return contains(message, replace_all(form, "%", word)); };
    if (is_identifier(word) && std::ranges::any_of(kUndeclared, is_about_word)) return word;
  }
  return {};
}

bool has_word(std::string_view line, std::string_view word) {
  return contains(line, word) && has(split(line, " \t!\"#%&'()*+,-./:;<=>?[\\]^{|}~"), word);
}

// The headers that a command includes ahead of its source.
Words forced_includes(const Words& command) {
  Words names;
  for (std::size_t i = 1; i < command.size(); ++i) {
    if (command[i - 1] == "-include" || command[i - 1] == "-imacros") names.push_back(command[i]);
  }
  return names;
}

Words definitions_in(const Words& command) {
  Words definitions;
  for (std::size_t i = 1; i < command.size(); ++i) {
    if (command[i - 1] == "-D") definitions.push_back(command[i]);
    if (command[i].starts_with("-D")) definitions.push_back(command[i].substr(2));
  }
  return definitions;
}

// It is far quicker than a scan, which matters for the system's many headers. It also finds words in comments.
WordSet words_like_torchs_macros(std::string_view text) {
  const auto is_in_word = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
  };
  WordSet words;
  for (const std::string_view start : {"TORCH_", "C10_", "AT_", "PYBIND11_"}) {
    for (std::size_t at = text.find(start, 1); at != std::string_view::npos; at = text.find(start, at + 1)) {
      if (!is_in_word(text[at - 1]))
        words.emplace(text.begin() + at, std::find_if_not(text.begin() + at, text.end(), is_in_word));
    }
  }
  return words;
}

// glibc's comments have such words, and would make every build list torch's macros.
WordSet code_words_like_torchs_macros(std::string_view text) {
  const WordSet candidates = words_like_torchs_macros(text);
  WordSet words;
  if (candidates.empty()) return words;
  for_each_word(text, [&](std::string_view word) {
    if (candidates.contains(word)) words.emplace(word);
  });
  return words;
}

}  // namespace

LightSource::LightSource(const Tools& tools, std::string path, Words real_command, UserFileTest is_user,
                         fs::path folder)
    : tools_(tools),
      path_(std::move(path)),
      real_command_(std::move(real_command)),
      is_user_(std::move(is_user)),
      torch_dirs_(tools.spec()),
      folder_(std::move(folder)) {
  Words files = forced_includes(real_command_);
  files.insert(files.begin(), path_);
  scan_ = scan_source(files, definitions_in(real_command_), tools_.spec().working_dir,
                      tools_.search_list(real_command_).dirs, is_user_, torch_dirs_);
}

Words LightSource::flags_for(LightCompiler compiler) {
  own_macros_ = write_light_headers(tools_, scan_, compiler, folder_);
  if (const auto macro = lacking_macro_among(scan_.tested_macros)) lack(fmt::format("tests the macro {}", *macro));
  return {"-I", folder_};
}

std::set<std::string> LightSource::inputs() const {
  std::set<std::string> paths;
  for (const auto& [name, path] : scan_.torch_headers) paths.insert(path);
  if (!paths.empty()) paths.insert(tools_.spec().platform.operator_schemas);
  return paths;
}

std::string LightSource::with_fixed_paths(std::string_view text) const {
  return replace_all(text, folder_.native(), kLightRoot);
}

bool LightSource::is_light_header(std::string_view path) const {
  return path.starts_with(kLightRoot) || path.starts_with(folder_.native());
}

bool LightSource::note_input(const std::string& path) {
  if (is_light_header(path)) {
    has_read_release_ = has_read_release_ || contains(path, kReleaseFolder);
    return true;
  }
  has_read_python_ = has_read_python_ || path.ends_with("/Python.h");
  if (torch_dirs_.holds(path)) lack(fmt::format("includes {}", path));
  return false;
}

void LightSource::require_macros_of(const std::string& path) const {
  const fs::path file = tools_.spec().working_dir / path;
  const WordSet words = code_words_like_torchs_macros(read_file(file, limits::kEntryBytes).value_or(""));
  if (words.empty() || scan_.torch_headers.empty() || scan_.files.contains(fs::canonical(file))) return;
  // The light headers define some macros only for a source in which the scan has seen them.
  const WordSet of_torch = macros_of_torch(tools_);
  const auto is_lacking = [&](const std::string& word) {
    return of_torch.contains(word) && !(own_macros_.contains(word) && scan_.words.contains(word));
  };
  if (const auto macro = std::ranges::find_if(words, is_lacking); macro != words.end())
    lack(fmt::format("includes {}, which uses the macro {}", path, *macro));
}

void LightSource::describe(FileDescription& file) const {
  file.needs_torch_release = has_read_release_;
  file.needs_python_release = has_read_python_;
}

void LightSource::lack(std::string_view what) const {
  const std::string text = fmt::format("{} {}", fs::path(path_).filename().native(), what);
  throw LightHeadersLack(replace_all(with_fixed_paths(text), fmt::format("{}/", kLightRoot), ""));
}

void LightSource::require_own_error(const CompileError& error) const {
  if (scan_.torch_headers.empty()) return;
  const std::string line = first_error_in(error.log());
  const std::size_t start = line.find(kError);
  const std::string message = start == std::string::npos ? "" : line.substr(start + kError.size());
  const std::string place = line.substr(0, line.find(':'));
  if (!is_light_header(place) && is_user_(place)) {
    const std::string_view name = undeclared_name_in(message);
    // A name that the user's files have only once cannot be declared in them.
    const bool is_stray = scan_.words.contains(name) && !scan_.repeated_words.contains(name) && !name.starts_with("__");
    if (is_stray && !do_real_headers_have(name)) return;
    const auto starts = [&](std::string_view form) { return message.starts_with(form); };
    if (std::ranges::any_of(kUnpunctuated, starts) && !lacking_macro_among(scan_.words)) return;
    // Both sets of headers are in the same search.
    if (message.ends_with("No such file or directory") || message.ends_with("file not found")) return;
  }
  lack(fmt::format("needs more than the light headers have: {}", line));
}

std::optional<std::string> LightSource::lacking_macro_among(const WordSet& words) const {
  if (words.empty() || scan_.torch_headers.empty()) return std::nullopt;
  const WordSet of_torch = macros_of_torch(tools_);
  const auto is_lacking = [&](const std::string& word) {
    return of_torch.contains(word) && !own_macros_.contains(word);
  };
  const auto found = std::ranges::find_if(words, is_lacking);
  return found == words.end() ? std::nullopt : std::optional(*found);
}

// With their macros, and with all that they include.
bool LightSource::do_real_headers_have(std::string_view word) const {
  const fs::path output = folder_ / "real.ii";
  Words command = real_command_;
  append(command, {"-E", "-dD", "-x", "c++", path_, "-o", output});
  if (!tools_.run(command, fs::path(path_).filename(), folder_).error.empty()) return true;
  const std::string text = read_output(output);
  bool is_in_user_file = false;
  for (const std::string_view line : split(text, "\n")) {
    const std::size_t open = line.find('"');
    if (line.starts_with("# ") && open != std::string_view::npos) {
      is_in_user_file = is_user_(std::string(line.substr(open + 1, line.rfind('"') - open - 1)));
    } else if (!is_in_user_file && has_word(line, word)) {
      return true;
    }
  }
  return false;
}

}  // namespace cukiln
