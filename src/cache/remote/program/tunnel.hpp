// A TLS connection for a protocol that libcurl does not speak. The caller speaks it, through a plain socket.
#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <string>
#include <string_view>

#include "cache/remote/program/curl_handle.hpp"

namespace cukiln {

/// A failure is a `std::runtime_error`.
class Tunnel {
 public:
  /// Connects, and verifies the server. With `CURLOPT_CONNECT_ONLY`, the scheme means no more than TLS.
  explicit Tunnel(const TunnelJob& job) : curl_("https://" + job.address, job.authorities) {
    curl_.set(CURLOPT_CONNECT_ONLY, 1L);
    curl_.set(CURLOPT_SSL_ENABLE_ALPN, 0L);
    // The environment's proxy is meant for HTTP.
    curl_.set(CURLOPT_PROXY, "");
    curl_.check(::curl_easy_perform(curl_.get()));
    curl_.check(::curl_easy_getinfo(curl_.get(), CURLINFO_ACTIVESOCKET, &server_));
  }

  /// Copies bytes both ways, until the server closes the connection.
  void relay(int caller) {
    while (pass_to_caller(caller)) {
      pass_to_server(caller);
      // The caller is not read while the server is behind, so that its socket shows how far the server has got.
      const bool is_behind = !unsent_.empty();
      std::array<pollfd, 2> watches{{{server_, static_cast<short>(is_behind ? POLLIN | POLLOUT : POLLIN), 0},
                                     {is_behind ? -1 : caller, POLLIN, 0}}};
      ::poll(watches.data(), watches.size(), -1);
    }
  }

 private:
  using Buffer = std::array<char, std::size_t{16} << 10>;

  // It takes all that has come, since `poll` cannot see what TLS has buffered. Returns false at the end.
  bool pass_to_caller(int caller) {
    Buffer buffer;
    while (true) {
      std::size_t count = 0;
      const CURLcode result = ::curl_easy_recv(curl_.get(), buffer.data(), buffer.size(), &count);
      if (result == CURLE_AGAIN) return true;
      curl_.check(result);
      if (count == 0) return false;
      for (std::string_view rest(buffer.data(), count); !rest.empty();) {
        const ssize_t sent = ::send(caller, rest.data(), rest.size(), 0);
        if (sent < 0) return false;
        rest.remove_prefix(static_cast<std::size_t>(sent));
      }
    }
  }

  // A write that TLS could not finish must be repeated with the same bytes.
  void pass_to_server(int caller) {
    if (unsent_.empty()) {
      const ssize_t count = ::recv(caller, outgoing_.data(), outgoing_.size(), MSG_DONTWAIT);
      if (count <= 0) return;
      unsent_ = {outgoing_.data(), static_cast<std::size_t>(count)};
    }
    std::size_t count = 0;
    const CURLcode result = ::curl_easy_send(curl_.get(), unsent_.data(), unsent_.size(), &count);
    if (result == CURLE_AGAIN) return;
    curl_.check(result);
    unsent_.remove_prefix(count);
  }

  CurlHandle curl_;
  curl_socket_t server_ = CURL_SOCKET_BAD;
  Buffer outgoing_{};
  /// The part of `outgoing_` that the server has yet to take.
  std::string_view unsent_;
};

}  // namespace cukiln
