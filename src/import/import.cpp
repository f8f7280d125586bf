// A reader, chosen by the file's extension, gives the compile steps. Those of an extension become an
// [[extension]], and each step that compiles CUDA also becomes a [[program]]:
//   1. Its flags are sorted into those that a manifest keeps, and those that are dropped with a note.
//   2. Its paths are made relative to the manifest.
//   3. Its source and headers are scanned for kernels. A source with none is dropped.
// Nothing is dropped silently, since the user must be able to tell whether the result builds the same code.
#include "import/import.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "import/build_description.hpp"
#include "import/extension_table.hpp"
#include "import/kernel_list.hpp"
#include "import/toml_text.hpp"
#include "manifest/manifest_file.hpp"
#include "model/limits.hpp"
#include "source/host_flags.hpp"
#include "source/options.hpp"
#include "source/source_words.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

struct Reader {
  const char* extension;
  BuildDescription (*parse)(std::string_view text, const fs::path& path);
};

constexpr auto kReaders = std::to_array<Reader>({
    {.extension = ".toml", .parse = parse_kernel_builder},
    {.extension = ".ninja", .parse = parse_ninja},
    {.extension = ".json", .parse = parse_compile_commands},
});

const Reader& reader_for(const fs::path& path) {
  for (const Reader& reader : kReaders) {
    if (::strcasecmp(path.extension().c_str(), reader.extension) == 0) return reader;
  }
  throw FormatError(
      fmt::format("{} is not named as a build.toml, a build.ninja or a compile_commands.json is", path.native()));
}

// Takes out what only clang knows, and returns the targets that are not NVIDIA's.
std::vector<std::string> take_clang_flags(std::vector<std::string>& flags, std::set<std::string>& dropped) {
  std::vector<std::string> foreign;
  std::vector<std::string> rest;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string& flag = flags[i];
    if ((flag == "-mllvm" || flag == "-Xclang" || flag == "-target") && i + 1 < flags.size()) {
      dropped.insert(flag + " " + flags[++i]);
    } else if (flag.starts_with("--cuda-gpu-arch=") || flag.starts_with("--offload-arch=")) {
      const std::string arch = flag.substr(flag.find('=') + 1);
      if (arch.starts_with("sm_")) {
        rest.push_back("-code=" + arch);
      } else {
        foreign.push_back(arch);
      }
    } else {
      rest.push_back(flag);
    }
  }
  flags = std::move(rest);
  return foreign;
}

// Whether a flag defines a macro that a build for another vendor's GPU sets.
bool is_foreign_macro(const std::string& flag) {
  if (flag.starts_with("-D__CUDA_NO_")) return false;
  return flag.starts_with("-D__") || flag.starts_with("-DUSE_ROCM") || flag.starts_with("-DHIP");
}

// The build found a pre-included header from its working folder, while cukiln looks for it from the source's.
void rebase_pre_includes(const CompileStep& step, std::vector<std::string>& flags) {
  for (std::string& flag : flags) {
    if (!flag.starts_with(kPreInclude)) continue;
    const fs::path header = step.directory / flag.substr(kPreInclude.size());
    if (std::error_code error; fs::exists(header, error))
      flag = std::string(kPreInclude) + fs::relative(header, step.source.parent_path()).native();
  }
}

// The macros that a file names, of those that the host compiler's flags can change.
std::vector<std::string> flag_macros_in(const SourcePtr& file) {
  SourceWords words;
  words.add(file);
  std::vector<std::string> macros;
  for (const std::string_view word : words.all()) {
    if (is_flag_macro(word)) macros.emplace_back(word);
  }
  return macros;
}

std::string kernel_lines(const std::vector<ListedKernel>& kernels) {
  std::string lines;
  for (const ListedKernel& kernel : kernels) {
    lines += fmt::format("  {}{},", kernel.is_ready ? "" : "# ", toml_string(kernel.expression));
    lines += kernel.remark.empty() ? "\n" : fmt::format("  # {}\n", kernel.remark);
  }
  return lines;
}

class Importer {
 public:
  Importer(fs::path manifest_dir, std::vector<std::string> notes)
      : dir_(std::move(manifest_dir)), notes_(std::move(notes)) {}

  void add(CompileStep step) {
    const SourcePtr source = read_source(step.source);
    if (!source) return note(fmt::format("dropped {}, which is not there", step.source.native()));
    const std::vector<std::string> foreign = take_clang_flags(step.flags, dropped_);
    Options options = parse_options({}, step.flags, &unknown_);
    dropped_.insert(options.dropped.begin(), options.dropped.end());
    if (!foreign.empty()) drop_foreign_macros(options.flags, foreign);

    SourceTree tree{.name = step.source.filename(), .source = source, .source_path = step.source};
    std::vector<std::string> include_dirs;
    for (const auto& dirs : {options.include_dirs, options.system_dirs}) {
      for (const fs::path& dir : dirs) {
        if (is_host_folder(step.directory / dir)) {
          note(fmt::format("dropped the folder {}, for which cukiln has headers of its own", dir.native()));
        } else {
          include_dirs.push_back(relative(tree.include_dirs.emplace_back(step.directory / dir)));
        }
      }
    }
    rebase_pre_includes(step, options.flags);
    const Snapshot snapshot(std::move(tree), pre_includes(options.flags), options.flags);
    if (!kernel_finder_.may_define_kernel(snapshot.named_files()))
      return note(fmt::format("dropped {}, which has no kernel of its own", relative(step.source)));

    if (!sees_host_flags(snapshot, options.host_flags)) {
      dropped_.insert(options.host_flags.begin(), options.host_flags.end());
      options.host_flags.clear();
    }

    std::ranges::move(options.built_archs(), std::back_inserter(step.archs));
    for (const auto& [cubin, ptx] : options.cross_assembled) {
      note(fmt::format(
          "the build assembles {} from {}; cukiln compiles for the former, so the source sees its macros and not "
          "those of the latter",
          cubin, ptx));
    }
    const std::string kernels = kernel_lines(kernel_finder_.list_kernels(snapshot.named_files()));
    const std::string body = fmt::format("source = {}\n", toml_string(relative(step.source))) +
                             list_line("archs", step.archs) + list_line("include_dirs", include_dirs) +
                             macro_and_option_lines(options) +
                             (kernels.empty() ? "" : "kernels = [\n" + kernels + "]\n");
    if (bodies_.insert(body).second)
      text_ += fmt::format("\n[[program]]\nname = {}\n{}", toml_string(unique_name(step)), body);
  }

  Import finish(const fs::path& path, const std::string& extensions) {
    if (!dropped_.empty())
      note("dropped the flags that do nothing to device code: " +
           list_text({dropped_.begin(), dropped_.end()}, dropped_.size()));
    const std::set<std::string> unknown(unknown_.begin(), unknown_.end());
    if (!unknown.empty())
      note("dropped the flags that cukiln cannot apply, which may matter: " +
           list_text({unknown.begin(), unknown.end()}, unknown.size()));
    if (text_.empty() && extensions.empty())
      throw FormatError(fmt::format("{} has no CUDA source with a kernel{}{}", path.native(),
                                    notes_.empty() ? "" : ": ", fmt::join(notes_, "; ")));
    // The oldest version that will do, so that older releases can read it too.
    const std::int64_t version = extensions.empty() ? kOldestManifestVersion : kManifestVersion;
    const std::string_view advice =
        "# For each instance of a template that a [[program]] should build, copy its commented line and fill it in.\n";
    return {fmt::format("{}version = {}\n{}{}", text_.empty() ? "" : advice, version, extensions, text_),
            std::move(notes_)};
  }

 private:
  void note(std::string text) {
    if (noted_.insert(text).second) notes_.push_back(std::move(text));
  }

  [[nodiscard]] std::string relative(const fs::path& path) const { return fs::proximate(path, dir_); }

  // Whether a file names a macro that `host_flags` change.
  bool sees_host_flags(const Snapshot& snapshot, const std::vector<std::string>& host_flags) {
    if (host_flags.empty()) return false;
    std::set<std::string_view> macros;
    for (const SourcePtr& file : snapshot.named_files()) {
      const auto [known, is_new] = flag_macros_.try_emplace(file);
      if (is_new) known->second = flag_macros_in(file);
      macros.insert(known->second.begin(), known->second.end());
    }
    return std::ranges::any_of(
        macros, [&](std::string_view macro) { return flag_file(host_flags, macro) != flag_file({}, macro); });
  }

  void drop_foreign_macros(std::vector<std::string>& flags, const std::vector<std::string>& targets) {
    std::vector<std::string> macros;
    std::ranges::copy_if(flags, std::back_inserter(macros), is_foreign_macro);
    std::erase_if(flags, is_foreign_macro);
    note(
        fmt::format("the target {} is another vendor's: it and its macros{} were not carried over, so name NVIDIA's "
                    "architectures with --arch",
                    list_text(targets), macros.empty() ? "" : " (" + list_text(macros) + ")"));
  }

  // A macro goes in `defines` unless its place among other flags of its name matters.
  static std::string macro_and_option_lines(const Options& options) {
    std::vector<std::string> defines;
    Options rest{.flags = {}, .host_flags = options.host_flags};
    std::map<std::string_view, std::size_t> uses;
    for (const std::string& flag : options.flags) ++uses[macro_of(flag)];
    for (const std::string& flag : options.flags) {
      const bool is_alone = uses[macro_of(flag)] == 1;
      if (!flag.starts_with("-D") || !is_alone) {
        rest.flags.push_back(flag);
        continue;
      }
      const std::size_t equals = flag.find('=');
      const std::string name = toml_string(flag.substr(2, equals - 2));
      defines.push_back(fmt::format("{} = {}", name, toml_string(flag.substr(equals + 1))));
    }
    return (defines.empty() ? "" : fmt::format("defines = {{ {} }}\n", fmt::join(defines, ", "))) +
           list_line("options", words_for(rest));
  }

  // The name of the source's file. If that is taken, its section or its folder goes in front, or failing that a number.
  std::string unique_name(const CompileStep& step) {
    const std::string file = step.source.filename();
    const std::string group = step.section.empty() ? step.source.parent_path().filename().native() : step.section;
    std::string name = names_.contains(file) ? fmt::format("{}/{}", group, file) : file;
    int& copy = last_copy_.try_emplace(file, 1).first->second;
    while (!names_.insert(name).second) name = fmt::format("{}/{}", ++copy, file);
    return name;
  }

  fs::path dir_;
  KernelFinder kernel_finder_;
  /// What `flag_macros_in` gave for each file, since many sources include the same ones.
  std::map<SourcePtr, std::vector<std::string>> flag_macros_;
  std::vector<std::string> notes_;
  std::set<std::string> noted_;
  /// The flags that do nothing to device code, and those that cukiln does not know.
  std::set<std::string> dropped_;
  std::vector<std::string> unknown_;
  std::set<std::string> names_;
  /// By file name, the last number that told two programs apart.
  std::map<std::string, int> last_copy_;
  /// The programs written so far, without their names, so that a repeated step is written once.
  std::set<std::string> bodies_;
  std::string text_;
};

}  // namespace

Import import_build(const fs::path& path, const fs::path& manifest_dir) {
  const std::string text = read_description(path, limits::kEntryBytes);
  const Reader& reader = reader_for(path);
  try {
    BuildDescription build = reader.parse(text, path);
    const fs::path dir = fs::weakly_canonical(fs::absolute(manifest_dir));
    const std::string extensions = extension_tables(build, dir);
    Importer importer(dir, std::move(build.notes));
    for (CompileStep& step : build.steps) {
      if (step.language == Language::cuda) importer.add(std::move(step));
    }
    return importer.finish(path, extensions);
  } catch (const ArgumentError& error) {
    throw FormatError(fmt::format("{}: {}", path.native(), error.what()));
  }
}

}  // namespace cukiln
