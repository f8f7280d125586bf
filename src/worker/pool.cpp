// The library's side of worker/protocol.hpp, and the pool of idle processes.
//
// Starting a process and loading NVRTC costs more than a small compile, so a process is used again when that cannot
// change a result: it must have the same compiler and limits, must have compiled only with the same flags, and must not
// have linked. Every wait polls, so that it can be cancelled and can count against the time limit.
#include "worker/pool.hpp"

#include <fmt/format.h>

#include <array>
#include <csignal>
#include <cukiln/error.hpp>
#include <system_error>
#include <vector>

#include "source/options.hpp"
#include "util/channel.hpp"
#include "util/child.hpp"
#include "util/environment.hpp"
#include "util/guarded.hpp"
#include "util/sync.hpp"
#include "util/text.hpp"

namespace cukiln {

struct Worker::Process {
  Process(std::vector<std::string> words, Preloads preloads) : command(std::move(words)), child(command, preloads) {}

  std::vector<std::string> command;
  Child child;
  CompilerRecord compiler;
  /// The `code_flags` of all its compiles; empty before the first.
  std::vector<std::string> flags;
  std::uint64_t pch_layout = 0;
  /// The name of the precompiled header in its memory; empty if it has none.
  std::string pch;
  std::uint64_t jobs = 0;
  bool has_linked = false;
  Clock::time_point idle_since;
};

namespace {

// NVRTC keeps some memory from each compile.
constexpr std::uint64_t kJobsPerWorker = 200;

// How many idle workers may wait for other flags while a new one is started.
constexpr std::size_t kSpareWorkers = 4;

// A worker that waited too long for its job has ended itself, and so may its replacement if we are suspended again.
constexpr int kMostReplacements = 3;

// What the error about a worker's death says, for each kind of job.
struct JobDescription {
  std::string_view tool;
  /// A parser recurses, so deeply nested code can overflow its stack.
  bool runs_parser = false;
};

// In the order of `JobKind`.
constexpr auto kJobDescriptions = std::to_array<JobDescription>({
    {.tool = "compiler", .runs_parser = true},
    {.tool = "compiler", .runs_parser = true},
    {.tool = "linker"},
    {.tool = "compiler"},
});
static_assert(kJobDescriptions.size() == EnumNames<JobKind>::values.size());

using ProcessPtr = std::unique_ptr<Worker::Process>;

// The oldest comes first.
struct IdleProcesses : std::vector<ProcessPtr> {};

// Such a flag says how to read the source, and leaves nothing behind in NVRTC.
bool only_affects_parsing(const std::string& flag) {
  const bool selects_dialect = flag == "--device-int128" || flag == "--device-as-default-execution-space";
  return is_for_preprocessor(flag) || selects_dialect || flag.starts_with("--frandom-seed");
}

// NVRTC keeps settings from one compile to the next: after one with `-G`, it optimises all code differently. So a
// worker compiles with only one set of these flags.
std::vector<std::string> code_flags(const CompileJob& job) {
  std::vector<std::string> flags = job.input.options;
  std::erase_if(flags, only_affects_parsing);
  return flags;
}

bool suits(const Worker::Process& process, const std::vector<std::string>& flags) {
  return flags.empty() || process.flags.empty() || process.flags == flags;
}

// A process that is past half of its idle life might end before it is given a job.
bool is_about_to_end(const ProcessPtr& process) { return Clock::now() - process->idle_since > kWorkerIdleLife / 2; }

// The newest idle process that `is_wanted`; null if there is none.
ProcessPtr take_idle(const std::function<bool(const Worker::Process&)>& is_wanted) {
  // Ending a process waits for it, so these are destroyed after the lock is released.
  std::vector<ProcessPtr> retired;
  const auto idle = lock_process_wide<IdleProcesses>();
  for (ProcessPtr& process : *idle) {
    if (is_about_to_end(process)) retired.push_back(std::move(process));
  }
  std::erase(*idle, nullptr);
  for (auto it = idle->rbegin(); it != idle->rend(); ++it) {
    if (!is_wanted(**it)) continue;
    ProcessPtr process = std::move(*it);
    idle->erase(std::next(it).base());
    return process;
  }
  if (idle->size() > kSpareWorkers) {
    retired.push_back(std::move(idle->front()));
    idle->erase(idle->begin());
  }
  return nullptr;
}

std::string memory_advice(const CompileLimits& limits) {
  return fmt::format("stops at {} of memory, which CUKILN_WORKER_MEMORY sets", size_text(limits.memory));
}

}  // namespace

Worker::Worker(const Toolchain& toolchain, const CompileLimits& limits, std::string subject)
    : toolchain_(toolchain), limits_(limits), subject_(std::move(subject)) {
  acquire({});
}

Worker::~Worker() { release(); }

void Worker::acquire(const std::vector<std::string>& flags) {
  std::vector<std::string> command{helper_path("worker"), toolchain_.library, toolchain_.builtins,
                                   std::to_string(limits_.memory)};
  const auto is_wanted = [&](const Process& process) {
    return process.command == command && process.compiler.build_id == toolchain_.build_id && suits(process, flags);
  };
  // An idle process may have been killed, and a child of `fork` cannot use those of its parent.
  do {
    process_ = take_idle(is_wanted);
  } while (process_ && !process_->child.is_listening());
  if (!process_) start(command);
}

void Worker::start(const std::vector<std::string>& command) {
  std::optional<std::string> message;
  Ending ending;
  // Preloaded libraries are meant for the application. They come along only if the worker cannot start without them.
  for (const Preloads preloads : {Preloads::dropped, Preloads::inherited}) {
    try {
      process_ = std::make_unique<Process>(command, preloads);
    } catch (const std::system_error& error) {
      throw ToolchainError(fmt::format("cannot start cukiln's compile worker, {}", error.what()));
    }
    message = receive();
    if (message) break;
    if (preloads == Preloads::dropped) ending = process_->child.finish();
    if (environment("LD_PRELOAD").empty()) break;
  }
  if (ending.signal != 0 && !message) report_early_death(ending.text);
  if (!message)
    throw ToolchainError(fmt::format("cannot start cukiln's compile worker: it ended with {}", ending.text));
  auto greeting = decode<Greeting>(*message);
  if (!greeting.error.empty()) throw ToolchainError(fmt::format("cannot load NVRTC: {}", greeting.error));
  if (!toolchain_.is_current())
    throw ToolchainError(fmt::format("{} was replaced as it was being loaded; try again", toolchain_.library.native()));
  process_->compiler = {
      .version = toolchain_.version, .build_id = toolchain_.build_id, .archs = std::move(greeting.archs)};
  process_->pch_layout = greeting.pch_layout;
}

void Worker::release() {
  auto process = std::move(process_);
  if (!process || !is_reusable_ || process->jobs >= kJobsPerWorker) return;
  // A worker for nvcc costs little to start, and a reused one would search the PATH that it was started with.
  const bool is_for_nvcc = process->compiler.archs.empty();
  // nvJitLink can crash after an earlier link.
  if (is_for_nvcc || process->has_linked) return;
  lock_process_wide<IdleProcesses>()->push_back(std::move(process));
}

const CompilerRecord& Worker::compiler() const { return process_->compiler; }

void Worker::use_process_for(const CompileJob& job) {
  std::vector<std::string> flags = code_flags(job);
  if (!suits(*process_, flags)) {
    release();
    acquire(flags);
  }
  process_->flags = std::move(flags);
}

std::uint64_t Worker::pch_layout() const { return process_->pch_layout; }

bool Worker::has_pch(const CompileJob& job, const std::string& name) {
  const std::vector<std::string> flags = code_flags(job);
  const auto is_wanted = [&](const Process& process) {
    return process.pch == name && process.command == process_->command && suits(process, flags);
  };
  if (is_wanted(*process_)) return true;
  ProcessPtr other = take_idle(is_wanted);
  if (!other || !other->child.is_listening()) return false;
  release();
  process_ = std::move(other);
  return true;
}

void Worker::name_pch(std::string name) { process_->pch = std::move(name); }

void Worker::restart() {
  const std::vector<std::string> command = process_->command;
  process_.reset();
  start(command);
  is_reusable_ = true;
}

BuildResult Worker::run(const CompileJob& job, const FetchFile& fetch) {
  use_process_for(job);
  submit(JobKind::compile, encode(job));
  if (!send(job.pch.packed)) report_death(JobKind::compile);
  auto result = decode<BuildResult>(await_result(JobKind::compile, fetch));
  is_reusable_ = false;
  std::optional<std::string> packed = receive();
  if (!packed) report_death(JobKind::compile);
  is_reusable_ = true;
  result.pch.packed = std::move(*packed);
  if (!job.pch.packed.empty() || !result.pch.packed.empty()) process_->pch.clear();
  return result;
}

void Worker::submit(JobKind kind, std::string job) {
  JobRequest request{.kind = kind, .job = std::move(job)};
  is_reusable_ = false;
  for (int replacements = 0;; ++replacements) {
    request.id = ++process_->jobs;
    if (send(encode(request)) && receive() == kJobTaken) break;
    const Ending ending = process_->child.finish();
    const bool was_killed_at_once = ending.signal != 0 && request.id == 1;
    if (was_killed_at_once || replacements == kMostReplacements) report_early_death(ending.text);
    // The replacement takes over the flags, since it is about to compile with them.
    const ProcessPtr ended = std::move(process_);
    start(ended->command);
    if (request.kind == JobKind::compile) process_->flags = ended->flags;
  }
  if (request.kind == JobKind::link) process_->has_linked = true;
}

std::string Worker::await_result(JobKind kind, const FetchFile& fetch) {
  for (;;) {
    const auto message = receive();
    if (!message) report_death(kind);
    auto report = decode<Report>(*message);
    if (report.job_id != process_->jobs)
      throw CompileError(fmt::format("the compiler of {} answered another request", subject_));
    if (report.wanted_path.empty()) {
      is_reusable_ = true;
      return std::move(report.result);
    }
    if (!send(encode(fetch(report.wanted_path)))) report_death(kind);
    // The channel checks the time only while it waits, which it never does during a steady flow of lookups.
    if (Clock::now() - last_check_ >= kPollInterval) check_time();
  }
}

void Worker::fail_for_lack_of_memory() {
  is_reusable_ = false;
  throw CompileError(fmt::format("the compiler ran out of memory on {}. It {}", subject_, memory_advice(limits_)));
}

bool Worker::send(const std::string& message) {
  return send_message(process_->child.socket(), message, [this] { check_time(); });
}

std::optional<std::string> Worker::receive() {
  auto message = receive_message(process_->child.socket(), [this] { check_time(); });
  process_->idle_since = Clock::now();
  return message;
}

void Worker::check_time() {
  Heartbeat::tick();
  last_check_ = Clock::now();
  if (!deadline_.has_passed()) return;
  throw CompileError(fmt::format("compiling {} took longer than the limit of {} s; CUKILN_COMPILE_TIMEOUT sets it",
                                 subject_, limits_.time.count()));
}

void Worker::report_early_death(const std::string& ending) const {
  throw CompileError(fmt::format("the compiler ended with {} before it began on {}", ending, subject_));
}

void Worker::report_death(JobKind kind) {
  const JobDescription& job = kJobDescriptions.at(static_cast<std::size_t>(kind));
  const Ending ending = process_->child.finish();
  const std::string event = fmt::format("the {} ended with {} while working on {}", job.tool, ending.text, subject_);
  if (ending.signal == SIGKILL)
    throw CompileError(event +
                       ". Something killed it, as the system does when the machine or container is out of memory");
  if (ending.signal == SIGSEGV && job.runs_parser) {
    throw CompileError(
        fmt::format("{}. Code that is nested very deeply can crash it, and it {}", event, memory_advice(limits_)));
  }
  throw CompileError(fmt::format("{}. It {}", event, memory_advice(limits_)));
}

}  // namespace cukiln
