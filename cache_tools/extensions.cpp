// Only Python knows which torch an extension is for, so a Python process builds it, and leaves a recording of it.
#include "extensions.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <cukiln/error.hpp>

#include "util/environment.hpp"
#include "util/scratch_dir.hpp"

namespace cukiln::tool {
namespace {

// What it prints goes to our standard error, since our output may be JSON.
bool run_python(std::vector<std::string> arguments) {
  const std::string chosen = environment("CUKILN_PYTHON");
  std::string python = chosen.empty() ? "python3" : chosen;
  std::vector<char*> words{python.data()};
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int error = ::posix_spawnp(&child, python.c_str(), &actions, nullptr, words.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw ToolchainError(
        fmt::format("an [[extension]] needs Python, and {} cannot be run: {}; CUKILN_PYTHON names another", python,
                    std::strerror(error)));
  }
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw_errno(python);
  }
  return status == 0;
}

}  // namespace

Plan build_with_python(const std::string& file, const DeclaredExtension& extension, const std::vector<Target>& targets,
                       unsigned jobs) {
  std::vector<std::string> archs;
  for (const Target& target : targets) archs.push_back(arch_spelling(target));
  if (archs.empty()) archs = extension.archs;
  const ScratchDir scratch;
  const fs::path recording = scratch.path() / "extension.jsonl";
  std::vector<std::string> arguments{"-m", "cukiln.extension._manifest", file, extension.name, recording};
  arguments.push_back(std::to_string(jobs));
  arguments.insert(arguments.end(), archs.begin(), archs.end());
  if (!run_python(std::move(arguments)))
    throw Error(fmt::format("the extension {} of {} could not be built", extension.name, file));
  Plan plan = read_plan(recording);
  for (PlannedProgram& program : plan.programs) program.targets = parse_targets(archs);
  return plan;
}

}  // namespace cukiln::tool
