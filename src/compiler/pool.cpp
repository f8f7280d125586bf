#include "compiler/pool.hpp"

#include <fmt/format.h>

#include <cukiln/error.hpp>
#include <system_error>
#include <vector>

#include "util/channel.hpp"
#include "util/child.hpp"
#include "util/sync.hpp"
#include "util/text.hpp"

namespace cukiln {

struct Worker::Process {
  explicit Process(std::vector<std::string> words) : command(std::move(words)), child(command) {}

  std::vector<std::string> command;
  Child child;
  CompilerRecord compiler;
  std::uint64_t jobs = 0;
  Clock::time_point idle_since;
};

namespace {

// NVRTC keeps some memory from each compile.
constexpr std::uint64_t kJobsPerWorker = 200;

struct Idle : std::vector<std::unique_ptr<Worker::Process>> {};

std::unique_ptr<Worker::Process> take_idle(const std::vector<std::string>& command, const std::string& build_id) {
  const auto lock = lock_state();
  auto& idle = immortal<Idle>();
  // Half its life leaves no chance of a worker ending just as it is given a job.
  std::erase_if(idle, [](const auto& process) {
    return Clock::now() - process->idle_since > kWorkerIdleLife / 2 || !process->child.is_listening();
  });
  for (auto it = idle.begin(); it != idle.end(); ++it) {
    if ((*it)->command != command || (*it)->compiler.build_id != build_id) continue;
    auto process = std::move(*it);
    idle.erase(it);
    return process;
  }
  return nullptr;
}

}  // namespace

Worker::Worker(const Toolchain& toolchain, const CompileLimits& limits, std::string subject)
    : limits_(limits), subject_(std::move(subject)), deadline_(Clock::now() + limits.time) {
  std::vector<std::string> command{helper_path("worker"), toolchain.library, toolchain.builtins,
                                   std::to_string(limits.memory)};
  process_ = take_idle(command, toolchain.build_id);
  if (process_) return;
  try {
    process_ = std::make_unique<Process>(std::move(command));
  } catch (const std::system_error& error) {
    throw ToolchainError(fmt::format("cannot start cukiln's compile worker, {}", error.what()));
  }
  auto greeting = decode<Greeting>(receive());
  if (!greeting.error.empty()) throw ToolchainError(fmt::format("cannot load NVRTC: {}", greeting.error));
  if (!toolchain.is_current())
    throw ToolchainError(fmt::format("{} was replaced as it was being loaded; try again", toolchain.library.native()));
  process_->compiler = {toolchain.version, toolchain.build_id, std::move(greeting.archs)};
}

Worker::~Worker() {
  // One for nvcc costs little to start, and has the PATH of its own day.
  if (is_busy_ || process_->jobs >= kJobsPerWorker || process_->compiler.archs.empty()) return;
  process_->idle_since = Clock::now();
  const auto lock = lock_state();
  immortal<Idle>().push_back(std::move(process_));
}

const CompilerRecord& Worker::compiler() const { return process_->compiler; }

Outcome Worker::run(Job job, const std::function<FileReply(const std::string&)>& fetch) {
  is_busy_ = true;
  job.id = ++process_->jobs;
  send(encode(job));
  for (auto last_check = Clock::now();;) {
    auto report = decode<Report>(receive());
    if (report.id != job.id) throw CompileError(fmt::format("the compiler of {} answered another request", subject_));
    if (report.path.empty()) {
      // A compiler that ran out of memory is in no state for another job.
      is_busy_ = contains(report.outcome.error, "MEMORY") || contains(report.outcome.log, "out of memory");
      if (is_busy_) report_death();
      return std::move(report.outcome);
    }
    send(encode(fetch(report.path)));
    // A steady flow of requests never lets the channel wait.
    if (Clock::now() - last_check < kPollInterval) continue;
    check_time();
    last_check = Clock::now();
  }
}

void Worker::send(const std::string& message) {
  if (!send_message(process_->child.socket(), message, [this] { check_time(); })) report_death();
}

std::string Worker::receive() {
  auto message = receive_message(process_->child.socket(), [this] { check_time(); });
  if (!message) report_death();
  return std::move(*message);
}

void Worker::check_time() const {
  Heartbeat::tick();
  if (Clock::now() < deadline_) return;
  throw CompileError(fmt::format("compiling {} took longer than the limit of {} s; CUKILN_COMPILE_TIMEOUT sets it",
                                 subject_, limits_.time.count()));
}

void Worker::report_death() {
  throw CompileError(
      fmt::format("the compiler ended with {} while compiling {}. Code that is nested very deeply can crash it, and it "
                  "stops at {} of "
                  "memory, which CUKILN_WORKER_MEMORY sets",
                  process_->child.finish(), subject_, size_text(limits_.memory)));
}

}  // namespace cukiln
