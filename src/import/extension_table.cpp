// The steps of one target are an extension if the build says so, or if a source registers a module or operators.
//
// A table holds the arguments of `load`. So the flags that `load` adds by itself are taken out, and where a build lacks
// one of the macros that `load` defines, the table undefines it. The other flags are kept as they are.
#include "import/extension_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "import/toml_text.hpp"
#include "source/lexer.hpp"
#include "source/source_file.hpp"
#include "util/shell.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kDroppedFlags =
    "-c -MD -MMD -MP --generate-dependencies-with-compile -forward-unknown-to-host-compiler -fPIC -Xcompiler=-fPIC "
    "-std=c++17 --expt-relaxed-constexpr -shared -lc10 -lc10_cuda -ltorch -ltorch_cpu -ltorch_cuda -ltorch_python "
    "-lcudart";
constexpr std::string_view kDroppedWithValue = "-o -MF -MT -MQ --dependency-output -x -ccbin";

// They follow from the name and from the torch in use.
constexpr std::string_view kDroppedMacros =
    "TORCH_EXTENSION_NAME TORCH_API_INCLUDE_EXTENSION_H _GLIBCXX_USE_CXX11_ABI PYBIND11_COMPILER_TYPE PYBIND11_STDLIB "
    "PYBIND11_BUILD_ABI";

constexpr std::string_view kCudaMacros =
    "__CUDA_NO_HALF_OPERATORS__ __CUDA_NO_HALF_CONVERSIONS__ __CUDA_NO_BFLOAT16_CONVERSIONS__ "
    "__CUDA_NO_HALF2_OPERATORS__";

bool is_among(std::string_view list, std::string_view word) { return has(split(list, " "), word); }

// The macro that a flag defines; empty if it defines none.
std::string_view defined_macro(std::string_view flag) {
  return flag.starts_with("-D") ? flag.substr(2, flag.find('=') - 2) : "";
}

// What the sources of a target register with Python and with torch.
struct Registrations {
  /// The first argument of the first such macro.
  std::string name;
  bool has_module = false;
  bool has_operators = false;

  void scan(std::string_view text) {
    const std::vector<Token> tokens = lex(text);
    for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
      if (!tokens[i].is_word() || !tokens[i + 1].is("(")) continue;
      const std::string_view word = tokens[i].text;
      const bool is_init_function = word.starts_with("PyInit_");
      const bool is_module = is_init_function || is_among("PYBIND11_MODULE NB_MODULE REGISTER_EXTENSION", word);
      const bool is_library = word.starts_with("TORCH_LIBRARY") || word.starts_with("STABLE_TORCH_LIBRARY");
      // A module can be imported only by its own name, so that name wins over a namespace of operators.
      if ((is_module && !has_module) || (is_library && name.empty()))
        name = is_init_function ? word.substr(word.find('_') + 1) : tokens[i + 2].text;
      has_module = has_module || is_module;
      has_operators = has_operators || is_library;
    }
  }
};

// Rewrites the flags of a command that ran in another folder.
class FlagRewriter {
 public:
  FlagRewriter(fs::path directory, fs::path manifest_dir)
      : directory_(std::move(directory)), manifest_dir_(std::move(manifest_dir)) {}

  [[nodiscard]] Words rewrite(const Words& flags) const {
    Words kept;
    for (std::size_t i = 0; i < flags.size(); ++i) {
      const std::string& flag = flags[i];
      const std::string next = i + 1 < flags.size() ? flags[i + 1] : "";
      const bool passes_on_fpic = is_among("--compiler-options -Xcompiler", flag) && is_among("-fPIC '-fPIC'", next);
      if (passes_on_fpic || is_among(kDroppedWithValue, flag)) {
        ++i;
      } else if (is_among("-I -isystem -L -D", flag)) {
        add(flag + next, kept);
        ++i;
      } else if (is_among("-include --pre-include", flag) && i + 1 < flags.size()) {
        kept.insert(kept.end(), {flag, moved_if_there(flags[++i])});
      } else {
        add(flag, kept);
      }
    }
    return kept;
  }

  [[nodiscard]] std::string moved(const fs::path& path) const {
    return fs::proximate(directory_ / path, manifest_dir_);
  }

 private:
  void add(const std::string& flag, Words& kept) const {
    if (is_among(kDroppedFlags, flag) || is_among(kDroppedMacros, defined_macro(flag))) return;
    for (const std::string_view option : {"-I", "-isystem=", "-isystem", "-L"}) {
      if (!flag.starts_with(option)) continue;
      const fs::path folder = flag.substr(option.size());
      // The libraries of torch and CUDA lie beside their headers.
      const fs::path headers = option == "-L" ? folder / ".." / "include" : folder;
      if (!is_host_folder(directory_ / headers)) kept.push_back((option == "-L" ? "-L" : "-I") + moved(folder));
      return;
    }
    kept.push_back(flag.starts_with('-') ? flag : moved_if_there(flag));
  }

  [[nodiscard]] std::string moved_if_there(const std::string& word) const {
    std::error_code error;
    return fs::is_regular_file(directory_ / word, error) ? moved(word) : word;
  }

  fs::path directory_;
  fs::path manifest_dir_;
};

void undo_cuda_macros_of_load(Words& flags) {
  for (const std::string_view macro : split(kCudaMacros, " ")) {
    const std::string definition = fmt::format("-D{}", macro);
    // Only the first is that of `load`. Another may follow a `-U`.
    if (const auto found = std::ranges::find(flags, definition); found != flags.end()) {
      flags.erase(found);
    } else {
      flags.insert(flags.begin(), fmt::format("-U{}", macro));
    }
  }
}

// `load` splits its flags as a shell does.
Words quoted(Words flags) {
  std::ranges::transform(flags, flags.begin(), shell_quoted);
  return flags;
}

struct ImportedSource {
  std::string path;
  Language language;
  /// Its `-I` flags, and the others.
  Words folders;
  Words flags;
};

ImportedSource import_source(const CompileStep& step, const fs::path& manifest_dir) {
  const FlagRewriter rewriter(step.directory, manifest_dir);
  ImportedSource source{.path = rewriter.moved(step.source), .language = step.language};
  for (std::string& flag : rewriter.rewrite(step.flags))
    (flag.starts_with("-I") ? source.folders : source.flags).push_back(std::move(flag));
  if (step.language == Language::cuda) undo_cuda_macros_of_load(source.flags);
  return source;
}

// If the sources that `counts` all have the same `list`, takes it from them and returns it.
Words take_common(std::vector<ImportedSource>& sources, Words ImportedSource::* list, const auto& counts) {
  const auto first = std::ranges::find_if(sources, counts);
  if (first == sources.end()) return {};
  Words common = (*first).*list;
  const auto differs = [&](const ImportedSource& source) { return counts(source) && source.*list != common; };
  if (std::ranges::any_of(sources, differs)) return {};
  for (ImportedSource& source : sources) {
    if (counts(source)) (source.*list).clear();
  }
  return common;
}

std::string source_and_flag_lines(std::vector<ImportedSource> sources) {
  const auto is_in = [](Language language) {
    return [language](const ImportedSource& source) { return source.language == language; };
  };
  Words folders = take_common(sources, &ImportedSource::folders, [](const ImportedSource&) { return true; });
  for (std::string& folder : folders) folder.erase(0, 2);
  const Words host_flags = take_common(sources, &ImportedSource::flags, is_in(Language::host));
  const Words cuda_flags = take_common(sources, &ImportedSource::flags, is_in(Language::cuda));

  std::string lines = "sources = [\n";
  for (ImportedSource& source : sources) {
    source.folders.insert(source.folders.end(), source.flags.begin(), source.flags.end());
    const std::string path = toml_string(source.path);
    lines += source.folders.empty()
                 ? fmt::format("  {},\n", path)
                 : fmt::format("  {{ path = {}, flags = {} }},\n", path, toml_list(quoted(source.folders)));
  }
  return lines + "]\n" + list_line("extra_include_paths", folders) + list_line("extra_cflags", quoted(host_flags)) +
         list_line("extra_cuda_cflags", quoted(cuda_flags));
}

// Those that every step which names any has.
Words common_archs(const std::vector<CompileStep>& steps) {
  std::optional<Words> common;
  for (const CompileStep& step : steps) {
    if (step.archs.empty()) continue;
    if (!common) common = step.archs;
    std::erase_if(*common, [&](const std::string& arch) { return !has(step.archs, arch); });
  }
  return common.value_or(Words());
}

// Why a table cannot describe these steps; empty if it can.
std::string obstacle(const std::vector<CompileStep>& steps) {
  for (const CompileStep& step : steps) {
    std::error_code error;
    if (!fs::is_regular_file(step.source, error)) return fmt::format("{} is not there", step.source.native());
    if (step.language != language_of(step.source))
      return fmt::format("{} is compiled as CUDA, and its name does not end in .cu", step.source.native());
  }
  return {};
}

std::string table_of(const std::vector<CompileStep>& steps, BuildDescription& build, const fs::path& manifest_dir) {
  Registrations registrations;
  for (const CompileStep& step : steps) {
    if (const SourcePtr source = read_source(step.source)) registrations.scan(source->text);
  }
  const std::string& given_name = steps.front().extension;
  if (given_name.empty() && !is_identifier(registrations.name)) return {};
  const std::string& name = given_name.empty() ? registrations.name : given_name;
  if (const std::string reason = obstacle(steps); !reason.empty()) {
    build.notes.push_back(fmt::format("wrote no [[extension]] for {}, since {}", name, reason));
    return {};
  }

  std::vector<ImportedSource> sources;
  for (const CompileStep& step : steps) sources.push_back(import_source(step, manifest_dir));
  std::string table = fmt::format("\n[[extension]]\nname = {}\n", toml_string(name)) +
                      source_and_flag_lines(std::move(sources)) + list_line("archs", common_archs(steps));
  if (build.link_flags) {
    const FlagRewriter rewriter(steps.front().directory, manifest_dir);
    table += list_line("extra_ldflags", quoted(rewriter.rewrite(*build.link_flags)));
  } else {
    build.notes.push_back(fmt::format(
        "the file does not say how {} is linked; put any library beside torch's and cudart in `extra_ldflags`", name));
  }
  if (registrations.has_operators && !registrations.has_module) table += "is_python_module = false\n";
  if (build.is_of_kernel_builder) table += "kernel_builder = true\n";
  return table;
}

}  // namespace

std::string extension_tables(BuildDescription& build, const fs::path& manifest_dir) {
  std::map<std::pair<std::string, std::string>, std::vector<CompileStep>> targets;
  // A build for several configurations lists each source several times.
  std::set<std::tuple<std::string, std::string, fs::path>> seen;
  for (const CompileStep& step : build.steps) {
    if (seen.emplace(step.extension, step.target, step.source).second)
      targets[{step.extension, step.target}].push_back(step);
  }
  std::string tables;
  for (const auto& item : targets) tables += table_of(item.second, build, manifest_dir);
  return tables;
}

}  // namespace cukiln
