// The result of a compile that runs in the background.
#pragma once

#include <chrono>
#include <cukiln/binary.hpp>
#include <functional>
#include <memory>

namespace cukiln {

struct FutureState;

/// A binary that `Kernel::compile_async` is making. Copies share their state, and may be used from any thread. The
/// compile goes on when every copy, the kernel and its program have gone.
class CUKILN_API CompileFuture {
 public:
  /// Waits, and returns the binary or throws what `Kernel::compile` would. After `cancel`, it throws `CancelledError`.
  [[nodiscard]] Binary get() const;

  /// Waits until it is done. A compile that has not begun leaves the queue and runs on this thread. A `CancelScope`
  /// ends only the wait, and does not cancel the future.
  void wait() const;

  /// Waits for at most `time`, and returns whether it is done. A compile that has not begun goes to the front of the
  /// queue.
  [[nodiscard]] bool wait_for(std::chrono::duration<double> time) const;

  /// Whether it has its binary or its error, or has been cancelled.
  [[nodiscard]] bool is_done() const;

  /// Whether its compile has left the queue and is not done.
  [[nodiscard]] bool is_running() const;

  [[nodiscard]] bool is_cancelled() const;

  /// Makes it done at once, and stops its compile unless something else waits for that. Returns false if it has its
  /// binary or its error already.
  bool cancel() const;  // NOLINT(modernize-use-nodiscard): a caller need not care.

  /// Has `callback` called when it is done, on the thread that finishes or cancels it; or now, if it is done already.
  /// An exception from it is logged.
  void on_done(std::function<void()> callback) const;

  /// For cukiln's own use.
  explicit CompileFuture(std::shared_ptr<FutureState> state) : state_(std::move(state)) {}

 private:
  std::shared_ptr<FutureState> state_;
};

/// Cancels every future that is not done, and waits briefly for their compiles to stop. `exit` does this too.
CUKILN_API void cancel_background_compiles();

}  // namespace cukiln
