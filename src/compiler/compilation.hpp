// What all the runs of one compile share: the worker, the target, and the record of the files that were read.
#pragma once

#include <chrono>
#include <cukiln/error.hpp>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compiler/compile.hpp"
#include "compiler/side_task.hpp"

namespace cukiln {

/// The first version of CUDA whose compilers take `--frandom-seed`, and whose NVRTC takes `--no-cache`.
inline constexpr std::uint32_t kFirstWithSeed = 12090;

/// One translation unit of a compile: the program itself, or one that it is linked with.
struct Unit {
  const ProgramKey& key;
  Snapshot& snapshot;
  /// What stands before its virtual paths among the entry's inputs; empty for the program itself.
  std::string input_prefix = {};
  Target target;
  /// Its code can be linked with that of other units.
  bool is_relocatable = false;

  [[nodiscard]] bool is_main() const { return input_prefix.empty(); }

  /// "k.cu for sm_90".
  [[nodiscard]] std::string description() const { return key.name + " for " + arch_spelling(target); }
};

/// The code that a compile has made.
struct ModuleCode {
  std::string binary;
  /// The PTX of each translation unit, from which the effects of the kernels are read.
  std::vector<std::string> ptx;
};

/// The parts of the line that `CUKILN_LOG` prints for a run: "`tool` ran on `subject` in 12.3 ms, `reason`".
struct RunLabel {
  std::string_view tool;
  std::string subject;
  /// It starts with "to" or "because".
  std::string_view reason;
  /// NVRTC reports a failure after preprocessing, since no code came of it.
  bool always_reports_failure = false;
};

/// If a device gets code for `target` because its own target is not available, logs that once in a process.
void log_substitute_target(const Destination& destination, const Target& target, const CompilerRecord& compiler);

struct NvrtcRun;

class Compilation {
 public:
  /// A target that the compiler cannot build, or that the driver could not load, is a `ToolchainError`.
  explicit Compilation(const CompileRequest& request);

  [[nodiscard]] const CompileRequest& request() const { return request_; }
  [[nodiscard]] const CompilerRecord& compiler() const { return compiler_; }
  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] Worker& worker() { return worker_; }

  /// Runs a job in the worker, and logs it if the request asks for that. A tool that dies, or runs out of time or
  /// memory, is a `CompileError`; any other failure is in the result.
  template <class Job>
  typename Job::Result run(const Job& job, const RunLabel& label, const FetchFile& fetch = {}) {
    const auto start = std::chrono::steady_clock::now();
    typename Job::Result result;
    try {
      result = worker_.run(job, fetch);
    } catch (const Error& error) {
      log_run(label, start, error.what(), {});
      throw;
    }
    log_run(label, start, label.always_reports_failure ? "" : result.error, result.log);
    check_memory(result.error, result.log);
    return result;
  }

  /// Logs a run that began at `start`, if the request asks for that.
  void log_run(const RunLabel& label, std::chrono::steady_clock::time_point start, const std::string& error,
               const std::string& log) const;

  /// Logs, as `run` would, that a run was not needed because its output was stored.
  void log_reuse(const RunLabel& label) const;

  /// Null before NVRTC has compiled; see nvrtc_run.hpp.
  [[nodiscard]] const std::shared_ptr<const NvrtcRun>& last_nvrtc_run() const { return last_nvrtc_run_; }
  void set_last_nvrtc_run(std::shared_ptr<const NvrtcRun> run) { last_nvrtc_run_ = std::move(run); }

  /// Starts work that only benefits later compiles. It may refer to the request, and an `Error` in it is ignored.
  void start_side_task(std::function<void()> work);
  void finish_side_tasks();

  /// Whether reading these inputs of `unit` would give the same digests, and they include the inputs so far.
  [[nodiscard]] bool would_read(const Unit& unit, const std::map<std::string, std::string>& inputs) const;

  /// The file at a virtual path of `unit`, which becomes an input.
  Pinned read(const Unit& unit, const std::string& path);

  /// Adds an input that is not a source file, such as the linker.
  void add_input(const std::string& path, std::string digest) { inputs_[path] = std::move(digest); }

  /// The name that debug info is to give the file at a virtual path.
  [[nodiscard]] std::string shown_path(const Unit& unit, const std::string& path);

  /// The digest of each input, by its path. It is empty for a lookup that found no file.
  [[nodiscard]] const std::map<std::string, std::string>& inputs() const { return inputs_; }

  /// The user's files among the inputs.
  [[nodiscard]] const std::vector<SourcePtr>& user_files() const { return user_files_; }

 private:
  [[nodiscard]] CompilerRecord ask_nvcc();
  void check_memory(const std::string& error, const std::string& log);

  const CompileRequest& request_;
  Worker worker_;
  CompilerRecord compiler_;
  Target target_;
  std::map<std::string, std::string> inputs_;
  std::vector<SourcePtr> user_files_;
  /// The snapshot and the virtual path of each file, by what `shown_path` has called it.
  std::map<std::string, std::pair<Snapshot*, std::string>> shown_paths_;
  std::shared_ptr<const NvrtcRun> last_nvrtc_run_;
  std::list<SideTask> side_tasks_;
};

}  // namespace cukiln
