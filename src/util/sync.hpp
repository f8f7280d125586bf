// Long waits: locks on work that takes seconds, and the ticks by which a waiting thread stays alive and can be
// cancelled.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "util/guarded.hpp"

namespace cukiln {

using Clock = std::chrono::steady_clock;

/// How often a waiting thread looks for a cancellation.
inline constexpr std::chrono::milliseconds kPollInterval{20};

/// Makes this thread the only one that works on `key`, for work too long to do under the lock of a table. The wait can
/// be cancelled. A `fork` child starts with no key held.
///
/// While the holder is in `Heartbeat::tick`, a signal handler may run and need the same key. It gets the key, so work
/// that waits under such a lock must bear being done twice.
class KeyedLock {
 public:
  explicit KeyedLock(std::string key);
  ~KeyedLock();
  KeyedLock(const KeyedLock&) = delete;
  KeyedLock& operator=(const KeyedLock&) = delete;

  /// Whether another thread waits for a key that this one holds.
  static bool is_this_thread_awaited();

 private:
  std::string key_;
};

/// Adds a step to the waits of this thread, for as long as it lives: a holder of a lock shows with it that it is alive.
class Heartbeat {
 public:
  explicit Heartbeat(std::function<void()> beat);
  ~Heartbeat();
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;

  /// Every loop that waits calls this each `kPollInterval`. It throws `CancelledError` when asked to.
  static void tick();

 private:
  std::function<void()> beat_;
  const Heartbeat* outer_;
};

}  // namespace cukiln
