// Work that a compile has done beside its own, on another thread and with another worker.
#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "util/background_call.hpp"

namespace cukiln {

/// The work never outlives this object, so it may refer to whatever does.
class SideTask {
 public:
  /// If no thread can be started, `finish` does the work.
  explicit SideTask(std::function<void()> work);
  /// Cancels work that has not been finished.
  ~SideTask();
  SideTask(const SideTask&) = delete;
  SideTask& operator=(const SideTask&) = delete;

  /// Waits for the work, and throws what it threw. The wait can be cancelled.
  void finish();

 private:
  void run();

  std::function<void()> work_;
  std::atomic<bool> is_cancelled_ = false;
  std::exception_ptr failure_;
  /// Empty once the thread has ended, or if there never was one.
  std::optional<BackgroundCall> call_;
};

}  // namespace cukiln
