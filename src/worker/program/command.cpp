// Starts the program with no shell, and waits for it.
#include "worker/program/command.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <optional>

#include "worker/program/captured_output.hpp"
#include "worker/program/lookup_server.hpp"

namespace cukiln {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

CommandResult run_command(const CommandJob& job, const FetchFile& fetch) {
  const std::vector<char*> words = pointers_to(job.words);
  const std::vector<char*> variables = pointers_to(job.environment);
  if (::chdir(job.directory.c_str()) != 0) return {.error = std::strerror(errno)};
  std::optional<LookupServer> server;
  if (!job.lookup_library.empty()) server.emplace(job.lookup_library, fetch);
  const CapturedOutput output(CapturedOutput::Streams::output_and_errors);

  pid_t child = 0;
  const int error = ::posix_spawn(&child, words[0], nullptr, nullptr, words.data(),
                                  job.environment.empty() ? environ : variables.data());
  if (error != 0) return {.error = std::strerror(error)};
  int status = 0;
  ::waitpid(child, &status, 0);
  return {.error = status == 0 ? "" : job.words[0] + " failed", .log = output.text()};
}

}  // namespace cukiln
