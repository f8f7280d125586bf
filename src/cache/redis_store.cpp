#include "cache/redis_store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <hiredis.h>
#include <poll.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cukiln/error.hpp>

#include "cache/entry_format.hpp"
#include "util/sync.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// Older names under one id are of sources long since edited.
constexpr std::string_view kLastRankKept = "255";
constexpr std::string_view kRanksDropped = "-257";

/// The server is there, and turned a command down.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] void refuse_url(std::string_view reason) {
  throw ArgumentError(
      fmt::format("CUKILN_REMOTE {}; write it as redis://[[user]:password@]host[:port][/database]", reason));
}

std::string percent_decoded(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = text.data() + i + 1;
    const bool is_escape =
        text[i] == '%' && i + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    result += is_escape ? static_cast<char>(byte) : text[i];
    if (is_escape) i += 2;
  }
  return result;
}

std::string key_of(std::string_view kind, std::string_view name) {
  return fmt::format("cukiln:{}:{}:{}", kCacheVersion, kind, name);
}

// hiredis writes with no MSG_NOSIGNAL, so a server that hangs up would end the application.
class PipeSignalGuard {
 public:
  PipeSignalGuard() {
    ::sigemptyset(&pipe_);
    ::sigaddset(&pipe_, SIGPIPE);
    ::pthread_sigmask(SIG_BLOCK, &pipe_, &before_);
  }
  ~PipeSignalGuard() {
    const timespec now{};
    if (::sigismember(&before_, SIGPIPE) == 0) ::sigtimedwait(&pipe_, nullptr, &now);
    ::pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }
  PipeSignalGuard(const PipeSignalGuard&) = delete;
  PipeSignalGuard& operator=(const PipeSignalGuard&) = delete;

 private:
  sigset_t pipe_{};
  sigset_t before_{};
};

}  // namespace

class RedisStore::Connection {
 public:
  Connection(const RedisAddress& address, std::chrono::milliseconds timeout) : timeout_(timeout) {
    const timeval limit{timeout.count() / 1000, timeout.count() % 1000 * 1000};
    context_.reset(::redisConnectWithTimeout(address.host.c_str(), address.port, limit));
    if (!context_) throw std::bad_alloc();
    if (context_->err != 0 || ::redisSetTimeout(context_.get(), limit) != REDIS_OK) fail();
    ::fcntl(context_->fd, F_SETFD, FD_CLOEXEC);
    try {
      if (!address.user.empty()) run({{"AUTH", address.user, address.password}});
      if (address.user.empty() && !address.password.empty()) run({{"AUTH", address.password}});
    } catch (const Refusal&) {
      // Some servers quote the command that they refuse.
      throw std::runtime_error("the server did not accept the password");
    }
    if (!address.database.empty()) run({{"SELECT", address.database}});
  }

  /// Not if the server has closed it, or if it belongs to the parent of this process.
  [[nodiscard]] bool is_usable() const {
    pollfd watch{context_->fd, POLLIN, 0};
    return owner_ == ::getpid() && ::poll(&watch, 1, 0) == 0;
  }

  std::vector<std::string> run(const std::vector<std::vector<std::string_view>>& commands) {
    for (const auto& command : commands) {
      std::vector<const char*> words;
      std::vector<std::size_t> lengths;
      for (const std::string_view word : command) {
        words.push_back(word.data());
        lengths.push_back(word.size());
      }
      ::redisAppendCommandArgv(context_.get(), static_cast<int>(words.size()), words.data(), lengths.data());
    }
    for (int done = 0; done == 0;) {
      if (::redisBufferWrite(context_.get(), &done) != REDIS_OK) fail();
    }
    std::vector<std::string> strings;
    for (std::size_t i = 0; i < commands.size(); ++i) strings = next_reply();
    return strings;
  }

 private:
  [[noreturn]] void fail() const {
    const bool timed_out = context_->err == REDIS_ERR_IO && errno == EAGAIN;
    throw std::runtime_error(timed_out ? fmt::format("it did not answer within {} ms", timeout_.count())
                                       : context_->errstr);
  }

  std::vector<std::string> next_reply() {
    void* raw = nullptr;
    // A server that drips bytes never trips the socket's own timeout, so each further read earns only a little time.
    constexpr std::chrono::milliseconds kTimePerRead{2};
    for (auto deadline = Clock::now() + timeout_;
         ::redisGetReplyFromReader(context_.get(), &raw) == REDIS_OK && raw == nullptr;) {
      deadline += kTimePerRead;
      if (Clock::now() > deadline) throw std::runtime_error("it answers too slowly");
      if (::redisBufferRead(context_.get()) != REDIS_OK) fail();
    }
    if (raw == nullptr) fail();
    const std::unique_ptr<redisReply, void (*)(void*)> reply(static_cast<redisReply*>(raw), ::freeReplyObject);
    if (reply->type == REDIS_REPLY_ERROR) throw Refusal(std::string(reply->str, reply->len));
    if (reply->type == REDIS_REPLY_STRING) return {std::string(reply->str, reply->len)};
    std::vector<std::string> strings;
    for (const redisReply* item : std::span(reply->element, reply->elements)) {
      if (item->type == REDIS_REPLY_STRING) strings.emplace_back(item->str, item->len);
    }
    return strings;
  }

  std::chrono::milliseconds timeout_;
  pid_t owner_ = ::getpid();
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_{nullptr, ::redisFree};
};

RedisAddress RedisAddress::parse(std::string_view url) {
  const std::size_t scheme = url.find("://");
  if (scheme == std::string_view::npos || (url.substr(0, scheme) != "redis" && url.substr(0, scheme) != "valkey")) {
    refuse_url("does not start with redis://");
  }
  url.remove_prefix(scheme + 3);
  RedisAddress address;
  if (const std::size_t at = url.rfind('@'); at != std::string_view::npos) {
    const std::size_t colon = url.substr(0, at).find(':');
    if (colon != std::string_view::npos) address.user = percent_decoded(url.substr(0, colon));
    address.password = percent_decoded(url.substr(0, at).substr(colon + 1));
    url.remove_prefix(at + 1);
  }
  if (const std::size_t slash = url.find('/'); slash != std::string_view::npos) {
    address.database = url.substr(slash + 1);
    if (!address.database.empty() && !parse_unsigned(address.database)) refuse_url("has a database that is no number");
    url = url.substr(0, slash);
  }
  if (const std::size_t colon = url.rfind(':'); colon != std::string_view::npos && !url.ends_with(']')) {
    const std::uint64_t port = parse_unsigned(url.substr(colon + 1)).value_or(0);
    if (port == 0 || port > 65535) refuse_url("has a port that is no number from 1 to 65535");
    address.port = static_cast<int>(port);
    url = url.substr(0, colon);
  }
  address.host = url.starts_with('[') && url.ends_with(']') ? url.substr(1, url.size() - 2) : url;
  if (address.host.empty() || address.host.find_first_of("?#= ") != std::string::npos) refuse_url("has no host name");
  return address;
}

std::string RedisAddress::label() const {
  return fmt::format("redis://{}:{}/{}", host, port, database.empty() ? "0" : database);
}

RedisStore::RedisStore(RedisAddress address, bool is_read_only, std::chrono::milliseconds timeout)
    : address_(std::move(address)), is_read_only_(is_read_only), timeout_(timeout) {}

RedisStore::~RedisStore() = default;

std::vector<std::string> RedisStore::exchange(const std::vector<std::vector<std::string_view>>& commands) {
  if (is_down_) return {};
  std::unique_ptr<Connection> connection;
  for (const auto lock = lock_state(); !idle_.empty() && !connection; idle_.pop_back()) {
    if (idle_.back()->is_usable()) connection = std::move(idle_.back());
  }
  try {
    const PipeSignalGuard guard;
    if (!connection) connection = std::make_unique<Connection>(address_, timeout_);
    std::vector<std::string> strings = connection->run(commands);
    const auto lock = lock_state();
    idle_.push_back(std::move(connection));
    return strings;
  } catch (const Refusal&) {
    // A full or read-only server still serves hits.
    throw;
  } catch (const std::runtime_error&) {
    is_down_ = true;
    throw;
  }
}

std::vector<std::string> RedisStore::list(const std::string& id) {
  return exchange({{"ZREVRANGE", key_of("index", id), "0", kLastRankKept}});
}

std::optional<std::string> RedisStore::get(const std::string& name) {
  std::vector<std::string> strings = exchange({{"GET", key_of("entry", name)}});
  return strings.empty() ? std::nullopt : std::optional(std::move(strings.front()));
}

void RedisStore::put(const std::string& name, const std::vector<std::string>& ids, const std::string& entry) {
  if (is_read_only_) return;
  const std::string now =
      std::to_string(std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1));
  std::vector<std::string> keys{key_of("entry", name)};
  for (const std::string& id : ids) keys.push_back(key_of("index", id));
  std::vector<std::vector<std::string_view>> commands{{"SET", keys.front(), entry}};
  for (const std::string& index : std::span(keys).subspan(1)) {
    commands.push_back({"ZADD", index, now, name});
    commands.push_back({"ZREMRANGEBYRANK", index, "0", kRanksDropped});
  }
  exchange(commands);
}

}  // namespace cukiln
