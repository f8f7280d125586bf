// The one queue that every compile of a user's kernel passes through, so that first calls, autotuning and builds ahead
// of time share the machine's cores and do not each assume that they have all of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace cukiln {

/// From the lowest to the highest.
enum class Priority : std::uint8_t { ahead_of_time, background, autotuning, first_call };

/// Work that makes compiles: a first call, or many kernels that are built side by side.
class BuildJob {
 public:
  /// `width` is how many compiles may run in the process before this job waits with a further one. With 0, it is as
  /// many as the cores and the memory of the machine or container allow.
  BuildJob(Priority priority, unsigned width);

  [[nodiscard]] Priority priority() const { return priority_; }
  [[nodiscard]] unsigned width() const { return width_; }

  /// Calls `task` with each number below `count`, on up to `width` threads, and waits for them. A `CancelScope` of the
  /// calling thread cancels them all. So does an exception from one of them, which is then thrown here.
  void run(std::size_t count, const std::function<void(std::size_t)>& task) const;

 private:
  Priority priority_;
  unsigned width_;
};

/// The job of a caller that needs a kernel now, and compiles it on its own thread.
const BuildJob& first_call_job();

/// The right to run one compile, for as long as it lives. Making one waits in the queue, and can be cancelled.
///
/// A first call never waits. Nor does a job that has no compile running, so every job makes progress, even one that a
/// signal handler begins in the middle of another. Any other compile waits until fewer than its job's `width` are
/// running and none of a higher priority is waiting.
class BuildTurn {
 public:
  explicit BuildTurn(const BuildJob& job);
  ~BuildTurn();
  BuildTurn(const BuildTurn&) = delete;
  BuildTurn& operator=(const BuildTurn&) = delete;

  [[nodiscard]] const BuildJob& job() const { return job_; }

 private:
  void leave_queue() const;

  const BuildJob& job_;
};

}  // namespace cukiln
