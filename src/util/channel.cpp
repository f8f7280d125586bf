// Sends and receives never block. Between them, a short `poll` gives the caller the chance to give up.
#include "util/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>

#include "util/sync.hpp"

namespace cukiln {
namespace {

constexpr std::uint64_t kLargestMessage = std::uint64_t{1} << 32;

// Calls `step(offset)`, which is a send or a receive that does not block, until `size` bytes have moved.
template <class Step>
bool transfer(int socket, short event, std::size_t size, const Waiting& waiting, const Step& step) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = step(done);
    if (count > 0) {
      done += static_cast<std::size_t>(count);
      continue;
    }
    const bool is_peer_gone = count == 0 || (errno != EAGAIN && errno != EINTR);
    if (is_peer_gone) return false;
    pollfd watch{.fd = socket, .events = event, .revents = 0};
    const bool is_ready = ::poll(&watch, 1, static_cast<int>(kPollInterval.count())) > 0;
    if (!is_ready) waiting();
  }
  return true;
}

bool send_bytes(int socket, std::string_view bytes, const Waiting& waiting) {
  return transfer(socket, POLLOUT, bytes.size(), waiting, [&](std::size_t done) {
    return ::send(socket, bytes.data() + done, bytes.size() - done, MSG_DONTWAIT | MSG_NOSIGNAL);
  });
}

bool receive_bytes(int socket, char* bytes, std::size_t size, const Waiting& waiting) {
  return transfer(socket, POLLIN, size, waiting,
                  [&](std::size_t done) { return ::recv(socket, bytes + done, size - done, MSG_DONTWAIT); });
}

}  // namespace

bool send_message(int socket, std::string_view message, const Waiting& waiting) {
  // A short message goes in one piece, which wakes the other end once. The rest of a long one is not copied.
  constexpr std::size_t kMostCopied = std::size_t{64} << 10;
  const std::uint64_t size = message.size();
  const std::string_view start = message.substr(0, kMostCopied);
  return send_bytes(socket, std::string(reinterpret_cast<const char*>(&size), sizeof size).append(start), waiting) &&
         send_bytes(socket, message.substr(start.size()), waiting);
}

std::optional<std::string> receive_message(int socket, const Waiting& waiting) {
  std::uint64_t size = 0;
  if (!receive_bytes(socket, reinterpret_cast<char*>(&size), sizeof size, waiting) || size > kLargestMessage) {
    return std::nullopt;
  }
  std::string message(size, '\0');
  if (!receive_bytes(socket, message.data(), size, waiting)) return std::nullopt;
  return message;
}

}  // namespace cukiln
