// The connections to one server, and the pause during which a server that has failed is left alone.
#pragma once

#include <cukiln/error.hpp>
#include <memory>
#include <stdexcept>
#include <vector>

#include "util/deadline.hpp"
#include "util/guarded.hpp"

namespace cukiln {

/// The server is there, and turned a request down. A full or read-only server still serves hits, so this starts no
/// pause.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Any thread may use it. A `Connection` says by `is_usable()` whether it can take another request.
template <class Connection>
class ConnectionPool {
 public:
  /// Calls `work` with an idle connection, or with a new one from `connect`. After any `std::runtime_error` but a
  /// refusal or a cancellation, calls fail at once for a pause that grows with each failure in a row.
  template <class Connect, class Work>
  void use(const Connect& connect, const Work& work) {
    if (backoff_.lock()->is_paused()) throw std::runtime_error("it failed a moment ago, and is being left alone");
    std::unique_ptr<Connection> connection;
    try {
      connection = take_usable();
      if (!connection) connection = connect();
      work(*connection);
    } catch (const Refusal&) {
      give_back(connection);
      throw;
    } catch (const CancelledError&) {
      throw;
    } catch (const std::runtime_error&) {
      backoff_.lock()->note_failure();
      throw;
    }
    give_back(connection);
    *backoff_.lock() = {};
  }

 private:
  // A connection may be a process, so a burst of threads must not leave many behind.
  static constexpr std::size_t kMostIdle = 8;

  std::unique_ptr<Connection> take_idle() {
    const auto idle = idle_.lock();
    if (idle->empty()) return nullptr;
    std::unique_ptr<Connection> connection = std::move(idle->back());
    idle->pop_back();
    return connection;
  }

  std::unique_ptr<Connection> take_usable() {
    while (std::unique_ptr<Connection> connection = take_idle()) {
      if (connection->is_usable()) return connection;
    }
    return nullptr;
  }

  // One that is not wanted stays with the caller, who closes it outside the lock.
  void give_back(std::unique_ptr<Connection>& connection) {
    const auto idle = idle_.lock();
    if (connection && idle->size() < kMostIdle) idle->push_back(std::move(connection));
  }

  Guarded<Backoff> backoff_;
  Guarded<std::vector<std::unique_ptr<Connection>>> idle_;
};

}  // namespace cukiln
