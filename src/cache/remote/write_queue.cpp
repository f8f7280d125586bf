// Each store has a lane of writes and a thread that drains it, so a store that hangs holds up no other.
//
// - The thread starts with the first write and ends when its lane is empty, so an idle process has no thread of ours
//   when it forks.
// - A `fork` child starts with no lanes. The parent still makes its own writes, so the child neither repeats them nor
//   waits for a thread that it does not have. The child queues none either, since it usually ends by `_exit`.
// - An `atexit` handler waits for the threads. Python does that earlier, if it has stores of its own. A process that is
//   killed, or that ends by `_exit`, loses only the pushes: its disk cache was written before.
// - A job may hold the last reference to a user's store, so it is destroyed outside the lock, and before its lane ends.
#include "cache/remote/write_queue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <cukiln/error.hpp>
#include <deque>
#include <map>
#include <memory>
#include <system_error>
#include <utility>
#include <vector>

#include "util/background_call.hpp"
#include "util/child.hpp"
#include "util/counters.hpp"
#include "util/deadline.hpp"
#include "util/log.hpp"
#include "util/sync.hpp"

namespace cukiln {
namespace {

struct Job {
  QueuedWrite write;
  /// It is set under the queue's lock, as the thread finishes the job.
  std::optional<bool> is_written;
};
using JobPtr = std::shared_ptr<Job>;

/// It exists for as long as its thread runs.
struct Lane {
  std::deque<JobPtr> waiting;
  /// The job that the thread is doing.
  JobPtr under_way;
};

void stop_at_exit();
void forget_writes_of_parent();

struct Queue {
  Queue() {
    on_fork_child(forget_writes_of_parent);
    std::atexit(stop_at_exit);
  }

  [[nodiscard]] bool accepts(const QueuedWrite& write) const {
    return !is_stopped && (waiting_bytes == 0 || waiting_bytes + write.bytes <= kMostQueuedBytes);
  }

  JobPtr take(Lane& lane, const std::deque<JobPtr>::iterator& position) {
    JobPtr job = std::move(*position);
    lane.waiting.erase(position);
    waiting_bytes -= job->write.bytes;
    return job;
  }

  std::map<const Store*, Lane> lanes;
  std::uint64_t waiting_bytes = 0;
  bool is_stopped = false;
  /// Notified when a job is finished, and when a lane ends.
  std::condition_variable_any changed;
};

// A user's `put` may call cukiln, and must not wait there for itself.
thread_local bool is_draining = false;

void stop_at_exit() {
  try {
    stop_background_writes();
  } catch (const CancelledError&) {  // NOLINT(bugprone-empty-catch): `exit` was called inside a `CancelScope`.
  }
}

void forget_writes_of_parent() {
  const auto queue = lock_process_wide<Queue>();
  queue->lanes.clear();
  queue->waiting_bytes = 0;
  // It remembers waiting threads of the parent, so it is made anew and not destroyed.
  std::construct_at(&queue->changed);
}

// Returns null if the lane is empty, and the thread must then end.
JobPtr start_next_job(const Store* store) {
  const auto queue = lock_process_wide<Queue>();
  Lane& lane = queue->lanes[store];
  if (!lane.waiting.empty()) return lane.under_way = queue->take(lane, lane.waiting.begin());
  queue->lanes.erase(store);
  queue->changed.notify_all();
  return nullptr;
}

void drain(const Store* store) {
  const bool was_draining = std::exchange(is_draining, true);
  while (const JobPtr job = start_next_job(store)) {
    bool is_written = false;
    try {
      is_written = job->write.perform();
    } catch (const std::exception& error) {
      // The jobs behind this one, and those who wait for it, depend on this loop going on.
      ++counters().store_errors;
      log_once("queued write", fmt::format("a write to a remote store was given up: {}", error.what()));
    }
    const auto queue = lock_process_wide<Queue>();
    job->is_written = is_written;
    queue->lanes[store].under_way = nullptr;
    queue->changed.notify_all();
  }
  is_draining = was_draining;
}

void start_thread(const Store* store) {
  try {
    // The call runs on after this object has gone.
    const BackgroundCall call([store] { drain(store); }, Placement::any_core);
  } catch (const std::system_error&) {
    drain(store);
  }
}

// Returns false if `is_done(queue)` has not come true within `kLongestFlush`. The wait can be cancelled.
template <class Condition>
bool wait_until(const Condition& is_done) {
  if (is_draining) return false;
  for (Deadline deadline(kLongestFlush); !deadline.has_passed(); Heartbeat::tick()) {
    auto queue = lock_process_wide<Queue>();
    if (queue->changed.wait_for(queue, kPollInterval, [&] { return is_done(*queue); })) return true;
  }
  return false;
}

// Drops the writes that wait for `store`, or for any store if that is null, and logs how many are left unfinished.
void give_up(const Store* store) {
  std::vector<JobPtr> unfinished;
  auto queue = lock_process_wide<Queue>();
  for (auto& [owner, lane] : queue->lanes) {
    if (store != nullptr && owner != store) continue;
    if (lane.under_way) unfinished.push_back(lane.under_way);
    while (!lane.waiting.empty()) unfinished.push_back(queue->take(lane, lane.waiting.begin()));
  }
  queue.unlock();
  counters().store_errors += unfinished.size();
  if (!unfinished.empty()) log_line(fmt::format("giving up {} unfinished writes to remote stores", unfinished.size()));
}

// No write that has yet to begin outlives this call, even if the wait is cancelled.
void flush_or_give_up(const Store* store) {
  try {
    if (store == nullptr ? flush_stores() : flush_store(*store)) return;
  } catch (const CancelledError&) {
    give_up(store);
    throw;
  }
  give_up(store);
}

// In a `fork` child, a job of the parent's ends with no result.
std::optional<bool> wait_for_job(const JobPtr& job) {
  for (;; Heartbeat::tick()) {
    auto queue = lock_process_wide<Queue>();
    const auto has_ended = [&] {
      const auto lane = queue->lanes.find(job->write.id.store);
      return lane == queue->lanes.end() || lane->second.under_way != job;
    };
    if (queue->changed.wait_for(queue, kPollInterval, has_ended)) return job->is_written;
  }
}

}  // namespace

void queue_write(QueuedWrite write) {
  const bool may_end_abruptly = is_fork_child();
  auto queue = lock_process_wide<Queue>();
  if (may_end_abruptly || !queue->accepts(write)) {
    queue.unlock();
    write.perform();
    return;
  }
  const Store* store = write.id.store;
  queue->waiting_bytes += write.bytes;
  const auto [lane, is_new] = queue->lanes.try_emplace(store);
  lane->second.waiting.push_back(std::make_shared<Job>(Job{.write = std::move(write), .is_written = std::nullopt}));
  queue.unlock();
  if (is_new) start_thread(store);
}

std::optional<bool> finish_write(const WriteId& id) {
  const auto has_id = [&](const JobPtr& job) { return job && job->write.id == id; };
  auto queue = lock_process_wide<Queue>();
  const auto found = queue->lanes.find(id.store);
  if (found == queue->lanes.end()) return std::nullopt;
  Lane& lane = found->second;
  if (const auto position = std::ranges::find_if(lane.waiting, has_id); position != lane.waiting.end()) {
    const JobPtr job = queue->take(lane, position);
    queue.unlock();
    return job->write.perform();
  }
  const JobPtr job = lane.under_way;
  queue.unlock();
  return has_id(job) ? wait_for_job(job) : std::nullopt;
}

void end_writes_to(const Store& store) { flush_or_give_up(&store); }

bool flush_store(const Store& store) {
  return wait_until([&](const Queue& queue) { return !queue.lanes.contains(&store); });
}

bool flush_stores() {
  return wait_until([](const Queue& queue) { return queue.lanes.empty(); });
}

void stop_background_writes() {
  const bool was_stopped = std::exchange(lock_process_wide<Queue>()->is_stopped, true);
  if (!was_stopped) flush_or_give_up(nullptr);
}

}  // namespace cukiln
