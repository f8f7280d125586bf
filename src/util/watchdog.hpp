// Bounds the wait for a filesystem that has stopped answering.
//
// A system call on a hung mount cannot be given a timeout, so the work runs on a thread of its own while the caller
// waits. Work that makes no progress for `kFilesystemPatience` is abandoned, and its place is marked as hung: later
// work there fails at once, until the abandoned call has returned and a pause has passed. Work that is slow but moving
// is waited for.
#pragma once

#include <chrono>
#include <cukiln/error.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>

#include "util/file.hpp"

namespace cukiln {

inline constexpr std::chrono::seconds kFilesystemPatience{5};

/// A file or folder does not answer. The log has been told.
class HungError : public Error {
 public:
  using Error::Error;
};

/// Runs `action`, which works on the file or folder `place`, and throws what it throws. The wait can be cancelled, and
/// ends in a `HungError` if `place` hangs. The action may then outlive its caller, so it must capture by value.
void run_watched(const fs::path& place, std::function<void()> action);

/// `run_watched` for an action with a result.
template <class Action, class Result = std::invoke_result_t<Action>>
Result get_watched(const fs::path& place, Action action) {
  const auto result = std::make_shared<std::optional<Result>>();
  run_watched(place, [result, action = std::move(action)] { result->emplace(action()); });
  return std::move(**result);  // NOLINT(bugprone-unchecked-optional-access): the action has run.
}

/// `run_watched` for a destructor. It cannot be cancelled and throws nothing, and where `place` is hung it starts the
/// action without waiting for it.
void clean_up_watched(const fs::path& place, std::function<void()> action) noexcept;

/// While it lives, the watched calls of this thread share one thread, which costs less than one for each.
class WatchedSpan {
 public:
  WatchedSpan();
  ~WatchedSpan();
  WatchedSpan(const WatchedSpan&) = delete;
  WatchedSpan& operator=(const WatchedSpan&) = delete;
};

/// Tells the watchdog of this thread, if it has one, that the filesystem has answered. Long loops call it.
void note_progress();

}  // namespace cukiln
