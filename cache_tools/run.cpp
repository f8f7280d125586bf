// `cukiln run`, which becomes another command whose Python processes build their torch extensions through cukiln.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <cukiln/error.hpp>

#include "commands.hpp"
#include "request.hpp"
#include "util/child.hpp"
#include "util/environment.hpp"
#include "util/log.hpp"

namespace cukiln::tool {
namespace {

// The statuses that a shell gives.
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

// Python runs the sitecustomize.py of that folder at its start.
void add_startup_folder() {
  const fs::path folder = install_dir() / "_startup";
  if (!fs::exists(folder / "sitecustomize.py")) throw Error("`cukiln run` needs cukiln's Python package");
  const std::string others = environment("PYTHONPATH");
  const std::string path = others.empty() ? folder.native() : fmt::format("{}:{}", folder.native(), others);
  ::setenv("PYTHONPATH", path.c_str(), 1);
}

}  // namespace

int run_command(const Arguments& arguments) {
  if (arguments.command.empty()) throw UsageError("run needs a command, as in `cukiln run -- python train.py`");
  add_startup_folder();
  if (!as_usage([&] { return parse_targets(arguments.archs); }).empty())
    ::setenv("CUKILN_BUNDLE_ARCHS", fmt::format("{}", fmt::join(arguments.archs, ";")).c_str(), 1);
  std::vector<std::string> words = arguments.command;
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  ::execvp(pointers.front(), pointers.data());
  const int error = errno;
  log_line(fmt::format("cannot run {}: {}", words.front(), std::strerror(error)));
  return error == ENOENT ? kNotFound : kCannotRun;
}

}  // namespace cukiln::tool
