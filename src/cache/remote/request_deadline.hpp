// The time that one operation of a remote store may take.
#pragma once

#include <fmt/format.h>

#include <chrono>
#include <cstdint>
#include <stdexcept>

#include "util/deadline.hpp"

namespace cukiln {

/// It runs from looking up the host to the last reply. Progress earns time back, so a large entry gets through, while a
/// server that drips or stops runs out of time.
class RequestDeadline {
 public:
  explicit RequestDeadline(std::chrono::milliseconds timeout) : timeout_(timeout), deadline_(timeout) {}

  [[nodiscard]] std::chrono::milliseconds timeout() const { return timeout_; }

  /// A transfer may go on for as long as it keeps up 250 KB a second.
  void credit_bytes(std::uint64_t count) { deadline_.extend(std::chrono::microseconds(4) * count); }

  /// An operation that is made of many requests may go on for as long as it gets ten answers a second.
  void credit_answers(std::uint64_t count) { deadline_.extend(std::chrono::milliseconds(100) * count); }

  /// Throws if the time is up, or if the wait has been cancelled. A waiter calls it about every `kPollInterval`.
  void check() {
    if (deadline_.has_passed())
      throw std::runtime_error(fmt::format("it did not answer within {} ms", timeout_.count()));
    if (Clock::now() - last_tick_ < kPollInterval) return;
    Heartbeat::tick();
    last_tick_ = Clock::now();
  }

 private:
  std::chrono::milliseconds timeout_;
  Deadline deadline_;
  Clock::time_point last_tick_ = Clock::now();
};

}  // namespace cukiln
