// Commands run under a worker process, which ends them and all that they have started when this process dies.
#include "extension/tools.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cukiln/error.hpp>
#include <fstream>

#include "model/limits.hpp"
#include "util/digest.hpp"
#include "util/environment.hpp"
#include "util/log.hpp"
#include "util/scratch_dir.hpp"
#include "util/sync.hpp"
#include "util/text.hpp"
#include "worker/pool.hpp"

namespace cukiln {
namespace {

// The variables by which the compilers and the linker find files or take flags.
constexpr auto kShapingVariables =
    std::to_array<const char*>({"CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH",
                                "COMPILER_PATH", "GCC_EXEC_PREFIX", "SOURCE_DATE_EPOCH", "NVCC_PREPEND_FLAGS",
                                "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "NIX_CFLAGS_COMPILE", "NIX_LDFLAGS"});

// Links are not followed, since ccache and clang go by the name that they are run under.
std::optional<fs::path> locate_program(const std::string& name) {
  const auto is_program = [](const fs::path& path) { return is_accessible(path, X_OK) && !fs::is_directory(path); };
  if (contains(name, "/")) return is_program(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  const std::string dirs = environment("PATH");
  for (const std::string_view dir : split(dirs, ":")) {
    if (is_program(fs::path(dir) / name)) return fs::absolute(fs::path(dir) / name);
  }
  return std::nullopt;
}

std::string stamp_of(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{} {} {}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

// What `-march=native` goes by.
std::string processor_features() {
  std::ifstream file("/proc/cpuinfo");
  std::string features;
  for (std::string line; std::getline(file, line) && !line.empty();) {
    if (line.starts_with("flags") || line.starts_with("Features") || line.starts_with("model")) features += line;
  }
  return features;
}

// The later of two settings of a variable counts.
Words environment_with(Words variables) {
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    const std::string_view setting = *variable;
    const std::string_view name = setting.substr(0, setting.find('=') + 1);
    const auto overrides = [&](const std::string& other) { return other.starts_with(name); };
    if (name != "LD_PRELOAD=" && std::ranges::none_of(variables, overrides)) variables.emplace_back(setting);
  }
  return variables;
}

SearchList read_search_list(std::string_view log) {
  constexpr std::string_view kAbsent = "ignoring nonexistent directory \"";
  SearchList list;
  bool is_in_list = false;
  for (const std::string_view line : split(log, "\n")) {
    if (line.starts_with("#include ")) is_in_list = true;
    if (line.starts_with("End of search list")) break;
    if (line.starts_with(kAbsent))
      list.dirs.emplace_back(line.substr(kAbsent.size(), line.size() - kAbsent.size() - 1));
    if (is_in_list && line.starts_with(' ')) list.dirs.emplace_back(line.substr(1));
    if (!is_in_list && (line.starts_with(" /") || line.starts_with(" \"/")))
      list.programs.push_back(shell_words(line).front());
  }
  return list;
}

ExtensionSpec with_absolute_paths(ExtensionSpec spec) {
  spec.working_dir = spec.working_dir.empty() ? fs::current_path() : fs::absolute(spec.working_dir);
  for (auto* paths : {&spec.sources, &spec.include_dirs, &spec.platform.include_dirs, &spec.platform.library_dirs}) {
    for (fs::path& path : *paths) path = fs::absolute(path.empty() ? "." : path);
  }
  return spec;
}

}  // namespace

Tools::Tools(ExtensionSpec spec, HostHeaders headers)
    : spec_(with_absolute_paths(std::move(spec))),
      headers_(std::move(headers)),
      job_(Priority::autotuning, spec_.jobs) {
  if (spec_.with_cuda) cuda_ = find_cuda_install(cache_.settings(), spec_.platform.cuda_version);
}

Words Tools::compiler(const std::string& chosen) const {
  if (!chosen.empty()) {
    for (const std::string& name : {chosen, chosen + "/gcc"}) {
      if (const auto program = locate_program(name)) return {*program};
    }
    throw ToolchainError(fmt::format("-ccbin names {}, which is not a compiler", chosen));
  }
  Words words = shell_words(spec_.compiler);
  const auto program = words.empty() ? std::nullopt : locate_program(words.front());
  if (!program) {
    throw ToolchainError(fmt::format("building {} needs a C++ compiler, and there is no `{}`; install g++, or set CXX",
                                     spec_.name, spec_.compiler));
  }
  words.front() = *program;
  return words;
}

Words Tools::include_flags() const {
  Words flags = split_flags(spec_.platform.cflags);
  for (const fs::path& dir : spec_.include_dirs) append(flags, {"-I", dir});
  for (const fs::path& dir : spec_.platform.include_dirs) append(flags, {"-isystem", dir});
  return flags;
}

Words Tools::cuda_include_flags() const {
  Words flags;
  for (const fs::path& dir : cuda_.include_dirs) append(flags, {"-isystem", dir});
  return flags;
}

std::string Tools::key_of(const Words& command) const {
  Words parts = command;
  for (const char* name : kShapingVariables) parts.push_back(environment(name));
  // A launcher such as ccache is followed by the compiler.
  for (std::size_t i = 0; i < command.size() && !command[i].starts_with('-'); ++i)
    parts.push_back(stamp_of(locate_program(command[i]).value_or("")));
  for (const std::string& word : command) {
    if (contains(word, "=native")) parts.push_back(processor_features());
    if (word.starts_with('@'))
      parts.push_back(read_file(spec_.working_dir / word.substr(1), limits::kSourceBytes).value_or(""));
  }
  return digest(encode(build_revision(), cuda_.version, headers_.are_light, parts));
}

CommandResult Tools::run(const Words& command, const std::string& subject, const fs::path& scratch,
                         const Words& variables) const {
  if (spec_.verbose) log_line(fmt::format("{}", fmt::join(command, " ")));
  Words settings = variables;
  settings.push_back("TMPDIR=" + scratch.native());
  const CommandJob job{.words = command, .directory = spec_.working_dir, .environment = environment_with(settings)};
  // torch's builder has no limit on time, and a large file can take nvcc an hour.
  const CompileLimits limits{.time = std::chrono::days(1), .memory = cache_.settings().limits.memory};
  Toolchain program;
  program.library = command.front();
  program.modified = fs::last_write_time(program.library);
  return Worker(program, limits, subject).run(job, {});
}

std::string Tools::run_checked(const Words& command, const std::string& subject, const fs::path& scratch,
                               const Words& variables) const {
  CommandResult result = run(command, subject, scratch, variables);
  if (result.error.empty()) return std::move(result.log);
  throw CompileError(
      fmt::format("Error building extension '{}': cannot build {}: {}", spec_.name, subject, result.error),
      std::string(trim(result.log)));
}

SearchList Tools::search_list(const Words& command) const {
  // The files of a build ask at the same moment, and mostly about the same command.
  const KeyedLock asking(fmt::format("search list {} {}", fmt::ptr(this), fmt::join(command, " ")));
  if (const auto known = search_lists_.lock(); known->contains(command)) return known->at(command);
  Words probe = command;
  append(probe, {"-E", "-v", "-x", "c++", "/dev/null", "-o", "/dev/null"});
  const ScratchDir scratch;
  const SearchList list =
      read_search_list(run(probe, "the compiler's list of folders", scratch.path(), {"LC_ALL=C"}).log);
  return search_lists_.lock()->emplace(command, list).first->second;
}

Words Tools::only_for_gcc(const Words& compiler, Words flags) const {
  const auto is_gccs = [](const std::string& program) { return program.ends_with("/cc1plus"); };
  return std::ranges::any_of(search_list(compiler).programs, is_gccs) ? std::move(flags) : Words();
}

std::string read_output(const fs::path& path) {
  std::optional<std::string> bytes = read_file(path, limits::kEntryBytes);
  if (!bytes) throw ToolchainError(fmt::format("a compiler has ended without writing {}", path.filename().native()));
  return std::move(*bytes);
}

}  // namespace cukiln
