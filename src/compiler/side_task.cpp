// The work is cancelled as any compile is: the next of its waits throws.
#include "compiler/side_task.hpp"

#include <cukiln/error.hpp>
#include <system_error>
#include <utility>

#include "util/sync.hpp"

namespace cukiln {

SideTask::SideTask(std::function<void()> work) : work_(std::move(work)) {
  try {
    call_.emplace([this] { run(); }, Placement::any_core);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): `finish` finds the work undone.
  }
}

SideTask::~SideTask() {
  is_cancelled_ = true;
  while (call_ && !call_->wait_for(kPollInterval)) {
  }
}

void SideTask::run() {
  const Heartbeat heartbeat([this] {
    if (is_cancelled_) throw CancelledError("the compile has ended");
  });
  try {
    std::exchange(work_, nullptr)();
  } catch (...) {
    failure_ = std::current_exception();
  }
}

void SideTask::finish() {
  while (call_ && !call_->wait_for(kPollInterval)) Heartbeat::tick();
  call_.reset();
  if (work_) run();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace cukiln
