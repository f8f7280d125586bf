// The store behind the schemes redis:// and valkey://, and rediss:// and valkeys:// with TLS.
#pragma once

#include <chrono>
#include <cukiln/store.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cache/remote/connection_pool.hpp"
#include "cache/remote/redis_connection.hpp"
#include "cache/remote/url.hpp"

namespace cukiln {

/// A Redis or Valkey server as a store. An entry is a string key, and an id is a sorted set of names by time. Each call
/// has one deadline, from looking up the host to the last reply.
class RedisStore final : public Store {
 public:
  /// The path of `url` is the number of the database.
  RedisStore(Url url, std::chrono::milliseconds timeout) : url_(std::move(url)), timeout_(timeout) {}

  /// The address without the user and the password. A path that is not a number is an `ArgumentError`.
  static std::string label_of(const Url& url);

  std::vector<std::string> list(const std::string& id) override;
  std::optional<std::string> get(const std::string& name) override;
  void put(const std::string& name, const std::vector<std::string>& ids, const std::string& entry) override;
  void discard(const std::string& name) override;

 private:
  /// Sends the commands at once, and returns the strings of the last reply.
  std::vector<std::string> exchange(const std::vector<RedisCommand>& commands);

  Url url_;
  std::chrono::milliseconds timeout_;
  ConnectionPool<RedisConnection> connections_;
};

}  // namespace cukiln
