// Runs jobs in worker processes, which are kept in a pool between compiles.
//
// A compiler never runs in the application's process. NVRTC holds a global lock and can crash, while workers run in
// parallel, and can be given limits on time and memory, or be killed.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/entry.hpp"
#include "toolchain/toolchain.hpp"
#include "util/deadline.hpp"
#include "worker/protocol.hpp"

namespace cukiln {

/// The time and the memory that one compile may take.
struct CompileLimits {
  std::chrono::seconds time;
  std::uint64_t memory;
};

/// The use of a worker process: an idle one, or else a new one. It goes back to the pool if it is between jobs when
/// this ends, and is killed if not, which is how a compile is cancelled.
class Worker {
 public:
  /// `subject` is what errors say was being compiled. NVRTC that does not load is a `ToolchainError`.
  Worker(const Toolchain& toolchain, const CompileLimits& limits, std::string subject);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  [[nodiscard]] const CompilerRecord& compiler() const;

  /// Equal for workers that can use each other's precompiled headers; 0 if this one can use none.
  [[nodiscard]] std::uint64_t pch_layout() const;

  /// Runs one of the jobs in jobs.hpp, and answers its lookups of files with `fetch`. A worker that dies or runs out of
  /// time is a `CompileError`.
  template <class Job>
  typename Job::Result run(const Job& job, const FetchFile& fetch) {
    submit(Job::kKind, encode(job));
    return decode<typename Job::Result>(await_result(Job::kKind, fetch));
  }

  /// For a compile, it first changes to another process if this one has compiled with other flags.
  BuildResult run(const CompileJob& job, const FetchFile& fetch);

  /// Whether the process that is to run `job` has the precompiled header `name` in memory. It changes to one that has,
  /// if such a process is idle.
  bool has_pch(const CompileJob& job, const std::string& name);

  /// Gives a name to the precompiled header that the last compile made or used.
  void name_pch(std::string name);

  /// Changes to a new process, since this one may be in a bad state.
  void restart();

  /// Throws the `CompileError` for a job whose result shows that memory ran out. The process is not used again.
  [[noreturn]] void fail_for_lack_of_memory();

  struct Process;

 private:
  /// Takes a process that may compile with `flags`; any, if there are none.
  void acquire(const std::vector<std::string>& flags);
  /// Starts a process, and waits until it has loaded the compiler.
  void start(const std::vector<std::string>& command);
  void release();
  /// Changes to a process that has compiled with no other flags than the job's.
  void use_process_for(const CompileJob& job);
  /// Sends an encoded job, and waits until a process has taken it.
  void submit(JobKind kind, std::string job);
  /// Answers the lookups of that job, and returns its result, encoded.
  std::string await_result(JobKind kind, const FetchFile& fetch);
  /// These two fail if the process is gone.
  bool send(const std::string& message);
  std::optional<std::string> receive();
  void check_time();
  [[noreturn]] void report_death(JobKind kind);
  [[noreturn]] void report_early_death(const std::string& ending) const;

  const Toolchain& toolchain_;
  CompileLimits limits_;
  std::string subject_;
  Deadline deadline_{limits_.time};
  std::chrono::steady_clock::time_point last_check_ = std::chrono::steady_clock::now();
  std::unique_ptr<Process> process_;
  /// False while a job is under way, and after one that leaves the process unfit for another.
  bool is_reusable_ = true;
};

}  // namespace cukiln
