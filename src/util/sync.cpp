#include "util/sync.hpp"

#include <pthread.h>

#include <condition_variable>
#include <cukiln/cancel.hpp>
#include <cukiln/error.hpp>
#include <memory>
#include <set>
#include <utility>
#include <vector>

namespace cukiln {
namespace {

struct Shared {
  Shared() { ::pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child); }

  static void before_fork() { immortal<Shared>().mutex.lock(); }
  static void after_fork_in_parent() { immortal<Shared>().mutex.unlock(); }
  static void after_fork_in_child() {
    // Both remember threads of the parent, so they are made anew and not unlocked or destroyed.
    auto& shared = immortal<Shared>();
    std::construct_at(&shared.mutex);
    std::construct_at(&shared.claim_released);
    shared.claims.clear();
    for (const auto& reset : shared.resets) reset();
  }

  std::recursive_mutex mutex;
  std::condition_variable_any claim_released;
  std::set<std::string> claims;
  std::vector<std::function<void()>> resets;
};

thread_local const CancelScope* innermost_scope = nullptr;
thread_local const Heartbeat* innermost_heartbeat = nullptr;

}  // namespace

std::unique_lock<std::recursive_mutex> lock_state() { return std::unique_lock(immortal<Shared>().mutex); }

void on_fork_child(std::function<void()> reset) {
  const auto lock = lock_state();
  immortal<Shared>().resets.push_back(std::move(reset));
}

Claim::Claim(std::string key) : key_(std::move(key)) {
  auto& shared = immortal<Shared>();
  for (;; Heartbeat::tick()) {
    auto lock = lock_state();
    if (shared.claims.insert(key_).second) return;
    shared.claim_released.wait_for(lock, kPollInterval);
  }
}

Claim::~Claim() {
  auto& shared = immortal<Shared>();
  const auto lock = lock_state();
  shared.claims.erase(key_);
  shared.claim_released.notify_all();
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
  for (const CancelScope* scope = innermost_scope; scope != nullptr; scope = scope->outer_) {
    if (scope->requested_()) throw CancelledError("the compile was cancelled");
  }
}

}  // namespace cukiln
