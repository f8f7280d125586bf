#include "compiler/pool.hpp"

#include <fmt/format.h>

#include <cukiln/error.hpp>
#include <system_error>
#include <vector>

#include "source/options.hpp"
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
  /// The `code_flags` of all its compiles; empty before the first.
  std::vector<std::string> flags;
  std::uint64_t jobs = 0;
  bool has_linked = false;
  Clock::time_point idle_since;
};

namespace {

// NVRTC keeps some memory from each compile.
constexpr std::uint64_t kJobsPerWorker = 200;

// How many idle workers may wait for other flags while a new one is started.
constexpr std::size_t kSpareWorkers = 4;

struct Idle : std::vector<std::unique_ptr<Worker::Process>> {};

// NVRTC keeps settings from one compile to the next: after one with `-G`, it optimises all code differently. So a
// worker compiles with one set of flags only, apart from those that just say how to read the source.
std::vector<std::string> code_flags(const Job& job) {
  std::vector<std::string> flags = job.options;
  std::erase_if(flags, [](const std::string& flag) {
    return !macro_of(flag).empty() || flag.starts_with("-I") || flag.starts_with(kPreInclude) ||
           flag.starts_with("--frandom-seed") || flag == "--device-int128" ||
           flag == "--device-as-default-execution-space";
  });
  return flags;
}

bool suits(const Worker::Process& process, const std::vector<std::string>& flags) {
  return flags.empty() || process.flags.empty() || process.flags == flags;
}

std::unique_ptr<Worker::Process> take_idle(const std::vector<std::string>& command, const std::string& build_id,
                                           const std::vector<std::string>& flags) {
  const auto lock = lock_state();
  auto& idle = immortal<Idle>();
  // Half its life leaves no chance of a worker ending just as it is given a job.
  std::erase_if(idle, [](const auto& process) {
    return Clock::now() - process->idle_since > kWorkerIdleLife / 2 || !process->child.is_listening();
  });
  for (auto it = idle.rbegin(); it != idle.rend(); ++it) {
    if ((*it)->command != command || (*it)->compiler.build_id != build_id || !suits(**it, flags)) continue;
    auto process = std::move(*it);
    idle.erase(std::next(it).base());
    return process;
  }
  if (idle.size() > kSpareWorkers) idle.erase(idle.begin());
  return nullptr;
}

}  // namespace

Worker::Worker(const Toolchain& toolchain, const CompileLimits& limits, std::string subject)
    : toolchain_(toolchain), limits_(limits), subject_(std::move(subject)), deadline_(Clock::now() + limits.time) {
  acquire({});
}

Worker::~Worker() { release(); }

void Worker::acquire(const std::vector<std::string>& flags) {
  std::vector<std::string> command{helper_path("worker"), toolchain_.library, toolchain_.builtins,
                                   std::to_string(limits_.memory)};
  process_ = take_idle(command, toolchain_.build_id, flags);
  if (process_) return;
  try {
    process_ = std::make_unique<Process>(std::move(command));
  } catch (const std::system_error& error) {
    throw ToolchainError(fmt::format("cannot start cukiln's compile worker, {}", error.what()));
  }
  auto greeting = decode<Greeting>(receive());
  if (!greeting.error.empty()) throw ToolchainError(fmt::format("cannot load NVRTC: {}", greeting.error));
  if (!toolchain_.is_current())
    throw ToolchainError(fmt::format("{} was replaced as it was being loaded; try again", toolchain_.library.native()));
  process_->compiler = {toolchain_.version, toolchain_.build_id, std::move(greeting.archs)};
}

void Worker::release() {
  auto process = std::move(process_);
  if (!process || is_busy_ || process->jobs >= kJobsPerWorker) return;
  // One for nvcc costs little to start, and has the PATH of its own day. nvJitLink can crash after an earlier link.
  if (process->compiler.archs.empty() || process->has_linked) return;
  const auto lock = lock_state();
  immortal<Idle>().push_back(std::move(process));
}

const CompilerRecord& Worker::compiler() const { return process_->compiler; }

Outcome Worker::run(Job job, const std::function<FileReply(const std::string&)>& fetch) {
  if (job.task == Task::compile) {
    std::vector<std::string> flags = code_flags(job);
    if (!suits(*process_, flags)) {
      release();
      acquire(flags);
    }
    process_->flags = std::move(flags);
  }
  process_->has_linked = process_->has_linked || job.task == Task::link;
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
  process_->idle_since = Clock::now();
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
