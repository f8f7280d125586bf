// hiredis formats the commands and parses the replies. In between, `run` polls the socket in short steps, sends and
// receives without blocking, and checks the deadline after each step.
#include "cache/remote/redis_connection.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <hiredis.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <span>

#include "cache/remote/connection_pool.hpp"
#include "model/limits.hpp"
#include "util/background_call.hpp"
#include "util/file.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

std::string format_request(const std::vector<RedisCommand>& commands) {
  std::string request;
  for (const RedisCommand& command : commands) {
    std::vector<const char*> words;
    std::vector<std::size_t> lengths;
    for (const std::string_view word : command) {
      words.push_back(word.data());
      lengths.push_back(word.size());
    }
    char* bytes = nullptr;
    const auto size = ::redisFormatCommandArgv(&bytes, static_cast<int>(words.size()), words.data(), lengths.data());
    if (size < 0) throw std::bad_alloc();
    const std::unique_ptr<char, void (*)(char*)> owner(bytes, ::redisFreeCommand);
    request.append(bytes, static_cast<std::size_t>(size));
  }
  return request;
}

// The bytes that a `send` or `recv` moved.
std::size_t bytes_moved(ssize_t result) {
  if (result >= 0) return static_cast<std::size_t>(result);
  if (errno == EAGAIN || errno == EINTR) return 0;
  throw std::runtime_error(std::strerror(errno));
}

}  // namespace

RedisConnection::RedisConnection(const Url& url, RequestDeadline& deadline)
    : reader_(::redisReaderCreate(), ::redisReaderFree) {
  if (!reader_) throw std::bad_alloc();
  if (uses_tls(url)) {
    connect_with_tls(url, deadline);
  } else {
    connect(url, deadline);
  }
  try {
    log_in(url, deadline);
    if (!url.path.empty()) run({{"SELECT", url.path}}, deadline);
  } catch (const Refusal& refusal) {
    // Unlike the refusal of one command, this leaves the server of no use.
    throw std::runtime_error(refusal.what());
  }
}

// Looking up a host's name blocks with no timeout, so it is done in the background.
void RedisConnection::connect(const Url& url, RequestDeadline& deadline) {
  const auto connected = std::make_shared<std::shared_ptr<redisContext>>();
  const auto milliseconds = deadline.timeout().count();
  const timeval limit{milliseconds / 1000, milliseconds % 1000 * 1000};
  BackgroundCall call([connected, host = url.host, port = url.port.value_or(kRedisPort), limit] {
    redisContext* context = ::redisConnectWithTimeout(host.c_str(), port, limit);
    if (context == nullptr) throw std::bad_alloc();
    connected->reset(context, ::redisFree);
    if (context->err != 0) throw std::runtime_error(context->errstr);
    // This moves it off the number of a closed standard stream.
    context->fd = Fd(context->fd).release();
    ::fcntl(context->fd, F_SETFD, FD_CLOEXEC);
  });
  while (!call.wait_for(kPollInterval)) deadline.check();
  context_ = *connected;
}

void RedisConnection::connect_with_tls(const Url& url, RequestDeadline& deadline) {
  const TunnelJob job{.address = redis_address(url), .authorities = trusted_authorities()};
  tunnel_.emplace(NetworkRole::tunnel).run(job, deadline);
}

int RedisConnection::socket() const { return tunnel_ ? tunnel_->socket() : context_->fd; }

void RedisConnection::log_in(const Url& url, RequestDeadline& deadline) {
  try {
    if (!url.user.empty()) {
      run({{"AUTH", url.user, url.password}}, deadline);
    } else if (!url.password.empty()) {
      run({{"AUTH", url.password}}, deadline);
    }
  } catch (const Refusal&) {
    // Some servers quote the command that they refuse.
    throw Refusal("the server did not accept the password");
  }
}

bool RedisConnection::is_usable() const {
  pollfd watch{socket(), POLLIN, 0};
  return !has_open_commands_ && owner_ == ::getpid() && ::poll(&watch, 1, 0) == 0;
}

std::vector<std::string> RedisConnection::run(const std::vector<RedisCommand>& commands, RequestDeadline& deadline) {
  const std::string request = format_request(commands);
  std::vector<std::string> strings;
  std::size_t replies = 0;
  std::size_t sent = 0;
  std::size_t received = 0;
  std::size_t credited = 0;
  has_open_commands_ = true;
  while (true) {
    const bool is_sending = sent < request.size();
    pollfd watch{socket(), static_cast<short>(is_sending ? POLLIN | POLLOUT : POLLIN), 0};
    ::poll(&watch, 1, static_cast<int>(kPollInterval.count()));
    received += receive_some();
    while (replies < commands.size() && take_reply(strings)) ++replies;
    if (replies == commands.size() && !is_sending) break;
    if (received > limits::kEntryBytes)
      throw std::runtime_error(fmt::format("its reply is over the limit of {}", size_text(limits::kEntryBytes)));
    if (is_sending) sent += send_some(std::string_view(request).substr(sent));

    // Bytes that are still in the socket's buffer are not progress, and no byte earns time twice.
    const std::size_t delivered = sent - std::min(sent, bytes_in_flight());
    const std::size_t moved = std::max(credited, delivered + received);
    deadline.credit_bytes(moved - credited);
    credited = moved;
    deadline.check();
  }
  has_open_commands_ = false;
  return strings;
}

std::size_t RedisConnection::send_some(std::string_view bytes) {
  return bytes_moved(::send(socket(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL));
}

std::size_t RedisConnection::receive_some() {
  std::array<char, std::size_t{1} << 15> buffer;
  const ssize_t result = ::recv(socket(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  const bool has_ended = result == 0 || (result < 0 && errno == ECONNRESET);
  // A server that wants a client's certificate says so only after the handshake, and the tunnel has printed that.
  if (has_ended && tunnel_)
    throw std::runtime_error("the program that carries its TLS ended with " + tunnel_->finish());
  if (has_ended) throw std::runtime_error("it closed the connection");
  const std::size_t count = bytes_moved(result);
  if (::redisReaderFeed(reader_.get(), buffer.data(), count) != REDIS_OK) throw std::runtime_error(reader_->errstr);
  return count;
}

// The bytes that were sent and have not arrived. The socket takes megabytes at once, which a slow link then needs
// seconds to deliver.
std::size_t RedisConnection::bytes_in_flight() const {
  int count = 0;
  ::ioctl(socket(), SIOCOUTQ, &count);
  return static_cast<std::size_t>(count);
}

// Puts the strings of the next reply in `strings`. Returns false if not all of that reply has come.
bool RedisConnection::take_reply(std::vector<std::string>& strings) {
  void* raw = nullptr;
  if (::redisReaderGetReply(reader_.get(), &raw) != REDIS_OK) throw std::runtime_error(reader_->errstr);
  if (raw == nullptr) return false;
  const std::unique_ptr<redisReply, void (*)(void*)> reply(static_cast<redisReply*>(raw), ::freeReplyObject);
  if (reply->type == REDIS_REPLY_ERROR) throw Refusal(std::string(reply->str, reply->len));
  strings.clear();
  if (reply->type == REDIS_REPLY_STRING) strings.emplace_back(reply->str, reply->len);
  for (const redisReply* item : std::span(reply->element, reply->elements)) {
    if (item->type == REDIS_REPLY_STRING) strings.emplace_back(item->str, item->len);
  }
  return true;
}

}  // namespace cukiln
