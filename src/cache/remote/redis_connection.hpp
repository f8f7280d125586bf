// One connection to a Redis server, on which every wait is bounded by the caller's deadline.
#pragma once

#include <unistd.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cache/remote/network_process.hpp"
#include "cache/remote/request_deadline.hpp"
#include "cache/remote/url.hpp"

struct redisReader;
struct redisContext;

namespace cukiln {

inline constexpr int kRedisPort = 6379;

/// The name of a command, and its arguments.
using RedisCommand = std::vector<std::string_view>;

/// Whether the scheme is rediss:// or valkeys://.
inline bool uses_tls(const Url& url) { return url.scheme == "rediss" || url.scheme == "valkeys"; }

/// "host:port", with Redis's own port if the URL has none.
inline std::string redis_address(Url url) {
  url.port = url.port.value_or(kRedisPort);
  return url.address();
}

/// hiredis speaks the protocol. The socket is driven here, since hiredis starts its timeout anew after each signal and
/// each byte. With TLS, the socket leads to a `NetworkProcess`. A failure is a `std::runtime_error`, which is a
/// `Refusal` if the server turned a command down.
class RedisConnection {
 public:
  /// Connects, logs in and selects the database.
  RedisConnection(const Url& url, RequestDeadline& deadline);

  /// Not after a failure, if the server has closed it, or if it belongs to the parent of this process.
  [[nodiscard]] bool is_usable() const;

  /// Sends the commands at once, and returns the strings of the last reply.
  std::vector<std::string> run(const std::vector<RedisCommand>& commands, RequestDeadline& deadline);

 private:
  void connect(const Url& url, RequestDeadline& deadline);
  void connect_with_tls(const Url& url, RequestDeadline& deadline);
  void log_in(const Url& url, RequestDeadline& deadline);
  [[nodiscard]] int socket() const;
  std::size_t send_some(std::string_view bytes);
  std::size_t receive_some();
  [[nodiscard]] std::size_t bytes_in_flight() const;
  bool take_reply(std::vector<std::string>& strings);

  pid_t owner_ = ::getpid();
  /// One of these two has the socket.
  std::shared_ptr<redisContext> context_;
  std::optional<NetworkProcess> tunnel_;
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
  /// Replies to earlier commands may yet come.
  bool has_open_commands_ = false;
};

}  // namespace cukiln
