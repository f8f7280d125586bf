// The process's writes to remote stores, which threads make in order while their callers go on. The public functions
// that wait for them are declared in <cukiln/store.hpp>.
#pragma once

#include <chrono>
#include <cstdint>
#include <cukiln/store.hpp>
#include <functional>
#include <optional>
#include <string>

namespace cukiln {

/// The most memory that waiting writes may hold, unless one alone is larger.
inline constexpr std::uint64_t kMostQueuedBytes = std::uint64_t{256} << 20;

/// How long a flush, such as that at exit, waits for the writes that are left.
inline constexpr std::chrono::seconds kLongestFlush{30};

struct WriteId {
  const Store* store = nullptr;
  std::string name;

  bool operator==(const WriteId&) const = default;
};

struct QueuedWrite {
  WriteId id;
  /// The memory that `perform` holds.
  std::uint64_t bytes = 0;
  /// Returns whether the store took it. It must own all that it uses, and log its own faults.
  std::function<bool()> perform;
};

/// Has `write` made in the background. So that none is dropped, the caller makes it at once if the queue is full, if
/// the process is exiting or is a `fork` child, or if no thread can be started.
void queue_write(QueuedWrite write);

/// Makes the write with this id now if it is waiting, or waits for it if it is under way, and returns whether the store
/// took it. Returns nothing if there is no such write. The wait can be cancelled.
std::optional<bool> finish_write(const WriteId& id);

/// `flush_store`, after which the writes that have not begun are dropped.
void end_writes_to(const Store& store);

}  // namespace cukiln
