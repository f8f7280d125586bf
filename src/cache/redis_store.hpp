#pragma once

#include <atomic>
#include <chrono>
#include <cukiln/store.hpp>
#include <memory>
#include <string>
#include <vector>

namespace cukiln {

/// The parts of `redis://[[user]:password@]host[:port][/database]`.
struct RedisAddress {
  std::string host;
  int port = 6379;
  std::string user;
  std::string password;
  std::string database;

  /// Any other text is an `ArgumentError`, which never quotes it.
  static RedisAddress parse(std::string_view url);

  /// Without the user and the password.
  [[nodiscard]] std::string label() const;
};

/// A Redis or Valkey server as a store. An entry is a string key, and an id is a sorted set of names by time. After one
/// failure to reach the server, the process leaves it alone.
class RedisStore final : public Store {
 public:
  RedisStore(RedisAddress address, bool is_read_only, std::chrono::milliseconds timeout);
  ~RedisStore() override;

  std::vector<std::string> list(const std::string& id) override;
  std::optional<std::string> get(const std::string& name) override;
  void put(const std::string& name, const std::vector<std::string>& ids, const std::string& entry) override;

 private:
  class Connection;

  /// Sends the commands at once, and returns the strings of the last reply.
  std::vector<std::string> exchange(const std::vector<std::vector<std::string_view>>& commands);

  RedisAddress address_;
  bool is_read_only_;
  std::chrono::milliseconds timeout_;
  std::atomic<bool> is_down_ = false;
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace cukiln
