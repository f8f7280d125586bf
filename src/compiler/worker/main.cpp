// The worker: `worker LIBRARY BUILTINS MEMORY_LIMIT` runs NVRTC for the process at the other end of its socket.
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "compiler/worker/file_view.hpp"
#include "compiler/worker/nvrtc.hpp"
#include "util/channel.hpp"
#include "util/child.hpp"

namespace cukiln {
namespace {

template <class Message>
void send(const Message& message) {
  if (!send_message(kChildSocket, encode(message), [] {})) std::_Exit(0);
}

template <class Message>
Message receive() {
  const auto bytes = receive_message(kChildSocket, [] {});
  if (!bytes) std::_Exit(0);
  return decode<Message>(*bytes);
}

bool await(short events, std::chrono::milliseconds timeout) {
  pollfd watch{kChildSocket, events, 0};
  int ready = 0;
  do {
    ready = ::poll(&watch, 1, static_cast<int>(timeout.count()));
  } while (ready < 0);
  return ready > 0;
}

void limit(int resource, rlim_t most) {
  rlimit limits{};
  ::getrlimit(resource, &limits);
  limits.rlim_cur = std::min(limits.rlim_cur, most);
  ::setrlimit(resource, &limits);
}

void serve(const Nvrtc& nvrtc) {
  while (await(POLLIN, kWorkerIdleLife)) {
    const auto job = receive<Job>();
    const FileView view(job, [&](const std::string& path) {
      send(Report{job.id, path, {}});
      return receive<FileReply>();
    });
    send(Report{job.id, {}, nvrtc.compile(job)});
  }
}

}  // namespace
}  // namespace cukiln

int main(int argc, char** argv) {
  using namespace cukiln;  // NOLINT(google-build-using-namespace)
  if (argc != 4) return 2;
  // A descriptor that the caller leaked to us could be a pipe whose reader waits for its end.
  ::closefrom(kChildSocket + 1);
  // Nothing in the environment is part of a key, so nothing in it may reach a compile.
  ::clearenv();
  ::setenv("TZ", "UTC0", 1);
  ::setenv("CUDA_VISIBLE_DEVICES", "", 1);
  limit(RLIMIT_CORE, 0);
  // A compile cannot be interrupted from inside, so a second thread watches for the caller's end.
  std::thread([] {
    await(POLLRDHUP, std::chrono::milliseconds(-1));
    ::kill(0, SIGKILL);
  }).detach();
  try {
    const Nvrtc nvrtc(argv[1], argv[2]);
    limit(RLIMIT_AS, std::strtoull(argv[3], nullptr, 10));
    send(Greeting{{}, nvrtc.supported_archs()});
    serve(nvrtc);
  } catch (const ToolchainError& error) {
    send(Greeting{error.what(), {}});
  }
  std::_Exit(0);
}
