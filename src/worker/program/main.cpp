// The worker program: `worker LIBRARY BUILTINS MEMORY_LIMIT` loads NVRTC, and runs jobs for the process at the other
// end of its socket, as worker/protocol.hpp describes. With no BUILTINS it loads no NVRTC, and is there to run nvcc. It
// ends when the caller does, or after a while with no job.
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <map>
#include <optional>
#include <thread>

#include "util/channel.hpp"
#include "util/child.hpp"
#include "util/helper_start.hpp"
#include "worker/program/command.hpp"
#include "worker/program/linker.hpp"
#include "worker/program/nvrtc.hpp"
#include "worker/protocol.hpp"

namespace cukiln {
namespace {

void send_bytes(std::string_view bytes) {
  if (!send_message(kChildSocket, bytes, [] {})) std::_Exit(0);
}

std::string receive_bytes() {
  auto bytes = receive_message(kChildSocket, [] {});
  if (!bytes) std::_Exit(0);
  return std::move(*bytes);
}

template <class Message>
void send(const Message& message) {
  send_bytes(encode(message));
}

template <class Message>
Message receive() {
  return decode<Message>(receive_bytes());
}

// Whether one of `events` happens on the socket within `timeout`. A negative one never runs out.
bool wait_for(short events, std::chrono::milliseconds timeout) {
  pollfd watch{kChildSocket, events, 0};
  int ready = 0;
  do {
    ready = ::poll(&watch, 1, static_cast<int>(timeout.count()));
  } while (ready < 0);
  return ready > 0;
}

void lower_limit(int resource, rlim_t most) {
  rlimit limits{};
  ::getrlimit(resource, &limits);
  limits.rlim_cur = std::min(limits.rlim_cur, most);
  ::setrlimit(resource, &limits);
}

// Does the job, and sends its result.
void perform(const JobRequest& request, std::optional<Nvrtc>& nvrtc) {
  const FetchFile fetch = [&](const std::string& path) {
    send(Report{.job_id = request.id, .wanted_path = path});
    return receive<FileReply>();
  };
  const auto report = [&](const auto& result) { send(Report{.job_id = request.id, .result = encode(result)}); };
  if (request.kind == JobKind::link) return report(link_modules(decode<LinkJob>(request.job)));
  if (request.kind == JobKind::command) return report(run_command(decode<CommandJob>(request.job), fetch));
  if (!nvrtc) throw ToolchainError("this worker was started without NVRTC");
  if (request.kind == JobKind::preprocess) return report(nvrtc->preprocess(decode<PreprocessJob>(request.job), fetch));
  auto job = decode<CompileJob>(request.job);
  job.pch.packed = receive_bytes();
  const BuildResult result = nvrtc->compile(std::move(job), fetch);
  report(result);
  send_bytes(result.pch.packed);
}

using Environment = std::map<std::string, std::string>;

// nvcc needs the variables by which it finds its tools.
Environment environment_for_nvcc() {
  // On a hit, ccache would run no preprocessor, and so show none of the headers that are looked for.
  Environment variables{{"CCACHE_DISABLE", "1"}};
  for (const char* name : {"PATH", "LD_LIBRARY_PATH", "NVCC_CCBIN"}) {
    if (const char* value = std::getenv(name)) variables[name] = value;
  }
  return variables;
}

// The environment is not part of any cache key, so nothing in it but `kept` may reach a compile.
void reset_environment(Environment kept) {
  kept.insert({{"TZ", "UTC0"}, {"CUDA_VISIBLE_DEVICES", ""}, {"TMPDIR", "."}, {"SOURCE_DATE_EPOCH", "0"}});
  ::clearenv();
  for (const auto& [name, value] : kept) ::setenv(name.c_str(), value.c_str(), 1);
}

// Page faults are a tenth of a small compile. So the heap grows in a few large steps, of which the first has huge
// pages, and keeps its pages from one compile to the next.
void prepare_heap() {
  constexpr int kStep = 32 << 20;
  ::mallopt(M_TOP_PAD, kStep);
  // An arena for each thread that packs a precompiled header would use up the limit on address space.
  ::mallopt(M_ARENA_MAX, 1);
  ::mallopt(M_MMAP_THRESHOLD, kStep);
  void* const start = ::sbrk(0);
  void* volatile grown = std::malloc(kStep / 2);
  std::free(grown);
  ::madvise(start, static_cast<char*>(::sbrk(0)) - static_cast<char*>(start), MADV_HUGEPAGE);
}

// A compile cannot be interrupted from inside, so a second thread watches for the caller's end.
void end_with_caller() {
  std::thread([] {
    wait_for(POLLRDHUP, std::chrono::milliseconds(-1));
    ::kill(0, SIGKILL);
  }).detach();
}

void serve(const std::string& library, const std::string& builtins, rlim_t memory) {
  release_callers_files();
  ::fcntl(kChildSocket, F_SETFD, FD_CLOEXEC);
  const bool is_for_nvcc = builtins.empty();
  reset_environment(is_for_nvcc ? environment_for_nvcc() : Environment());
  lower_limit(RLIMIT_CORE, 0);
  prepare_heap();
  std::optional<Nvrtc> nvrtc;
  try {
    if (!is_for_nvcc) nvrtc.emplace(library, builtins);
    end_with_caller();
    lower_limit(RLIMIT_AS, memory);
    send(nvrtc ? Greeting{.archs = nvrtc->supported_archs(), .pch_layout = nvrtc->pch_layout()} : Greeting());
  } catch (const ToolchainError& error) {
    return send(Greeting{.error = error.what()});
  }
  while (wait_for(POLLIN, kWorkerIdleLife)) {
    const auto request = receive<JobRequest>();
    send_bytes(kJobTaken);
    perform(request, nvrtc);
  }
}

}  // namespace
}  // namespace cukiln

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  try {
    cukiln::serve(argv[1], argv[2], std::strtoull(argv[3], nullptr, 10));
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::_Exit(1);
  }
  std::_Exit(0);
}
