// Keyed locks, heartbeats and cancellation.
//
// A `CancelScope`'s callback is the application's code, and runs in the middle of cukiln's waits. In Python it runs
// signal handlers, which may call cukiln again, or wait for a thread that does. So a keyed lock never keeps out its own
// thread, and stops keeping out the others when its thread has been in a callback for long.
#include "util/sync.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cukiln/cancel.hpp>
#include <cukiln/error.hpp>
#include <map>
#include <memory>
#include <utility>
#include <vector>

namespace cukiln {
namespace {

// A callback that only looks at a flag returns well within this.
constexpr std::chrono::seconds kLongestCallback{1};

// Ctrl-C can cancel a compile that a signal handler began. With no limit, a timer whose handler compiles would begin a
// new compile inside each one, and finish none.
constexpr int kMostNestedCallbacks = 2;

constexpr Clock::time_point kNever = Clock::time_point::max();

struct ThreadState {
  /// When the outermost callback that is running began.
  std::atomic<Clock::time_point> in_callback_since = kNever;
  int callback_depth = 0;
  /// When another thread last found one of its keys taken. The lock of `HeldKeys` guards it.
  mutable Clock::time_point last_awaited = Clock::time_point::min();
};

struct HeldKeys {
  HeldKeys() {
    on_fork_child([] {
      const auto keys = lock_process_wide<HeldKeys>();
      keys->holders.clear();
      // It remembers waiting threads of the parent, so it is made anew and not destroyed.
      std::construct_at(&keys->released);
    });
  }

  /// The threads that hold each key.
  std::map<std::string, std::vector<const ThreadState*>> holders;
  std::condition_variable_any released;
};

thread_local const CancelScope* innermost_scope = nullptr;
thread_local const Heartbeat* innermost_heartbeat = nullptr;
thread_local ThreadState this_thread;

bool keeps_this_thread_out(const ThreadState* holder) {
  return holder != &this_thread && holder->in_callback_since.load() > Clock::now() - kLongestCallback;
}

// Marks this thread as running a callback. Work that the callback starts answers only to scopes of its own.
class InCallback {
 public:
  InCallback() : scope_(std::exchange(innermost_scope, nullptr)) {
    if (this_thread.callback_depth++ == 0) this_thread.in_callback_since = Clock::now();
  }
  ~InCallback() {
    if (--this_thread.callback_depth == 0) this_thread.in_callback_since = kNever;
    innermost_scope = scope_;
  }
  InCallback(const InCallback&) = delete;
  InCallback& operator=(const InCallback&) = delete;

 private:
  const CancelScope* scope_;
};

}  // namespace

KeyedLock::KeyedLock(std::string key) : key_(std::move(key)) {
  for (;; Heartbeat::tick()) {
    auto keys = lock_process_wide<HeldKeys>();
    auto& holders = keys->holders[key_];
    if (std::ranges::none_of(holders, keeps_this_thread_out)) {
      holders.push_back(&this_thread);
      return;
    }
    for (const ThreadState* holder : holders) holder->last_awaited = Clock::now();
    keys->released.wait_for(keys, kPollInterval);
  }
}

// A waiter tries again after each `kPollInterval`, or somewhat later on a busy machine.
bool KeyedLock::is_this_thread_awaited() {
  const auto keys = lock_process_wide<HeldKeys>();
  return this_thread.last_awaited > Clock::now() - (10 * kPollInterval);
}

KeyedLock::~KeyedLock() {
  const auto keys = lock_process_wide<HeldKeys>();
  auto& holders = keys->holders[key_];
  // It is missing in a `fork` child.
  if (const auto ours = std::ranges::find(holders, &this_thread); ours != holders.end()) holders.erase(ours);
  if (holders.empty()) keys->holders.erase(key_);
  keys->released.notify_all();
}

Heartbeat::Heartbeat(std::function<void()> beat)
    : beat_(std::move(beat)), outer_(std::exchange(innermost_heartbeat, this)) {}

Heartbeat::~Heartbeat() { innermost_heartbeat = outer_; }

void Heartbeat::tick() {
  for (const Heartbeat* it = innermost_heartbeat; it != nullptr; it = it->outer_) it->beat_();
  CancelScope::check();
}

CancelScope::CancelScope(std::function<bool()> requested)
    : requested_(std::move(requested)), outer_(std::exchange(innermost_scope, this)) {}

CancelScope::~CancelScope() { innermost_scope = outer_; }

void CancelScope::check() {
  if (this_thread.callback_depth == kMostNestedCallbacks) return;
  for (const CancelScope* scope = innermost_scope; scope != nullptr; scope = scope->outer_) {
    const InCallback in_callback;
    if (scope->requested_()) throw CancelledError("the compile was cancelled");
  }
}

}  // namespace cukiln
