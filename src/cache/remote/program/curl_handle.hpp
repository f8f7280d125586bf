// One libcurl handle, with the options that every connection of cukiln's has.
#pragma once

#include <curl/curl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <array>
#include <memory>
#include <stdexcept>
#include <string>

#include "cache/remote/network_jobs.hpp"

namespace cukiln {

/// It verifies the server's certificate and name, follows no redirect and reads no .netrc, as libcurl does by default.
class CurlHandle {
 public:
  CurlHandle(const std::string& url, const Authorities& authorities) {
    if (!handle_) throw std::runtime_error("libcurl cannot start");
    set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_URL, url.c_str());
    trust(authorities, CURLOPT_CAINFO, CURLOPT_CAPATH);
    // For a proxy with TLS, libcurl would look where the machine that built it had its authorities.
    if (url.starts_with("https:")) trust(authorities, CURLOPT_PROXY_CAINFO, CURLOPT_PROXY_CAPATH);
    set(CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
    set(CURLOPT_SOCKOPTFUNCTION, limit_unsent_bytes);
  }
  CurlHandle(const CurlHandle&) = delete;
  CurlHandle& operator=(const CurlHandle&) = delete;

  [[nodiscard]] CURL* get() const { return handle_.get(); }

  template <class Value>
  void set(CURLoption option, Value value) {
    check(::curl_easy_setopt(get(), option, value));
  }

  /// Throws a `std::runtime_error` with libcurl's reason, unless `result` is a success.
  void check(CURLcode result) const {
    if (result == CURLE_OK) return;
    std::string reason = error_.data();
    // libcurl quotes a proxy's URL that it cannot use, with its password.
    if (reason.empty() || reason.find('@') != std::string::npos) reason = ::curl_easy_strerror(result);
    if (result == CURLE_PEER_FAILED_VERIFICATION)
      reason += "; SSL_CERT_FILE names a private authority, or for S3 AWS_CA_BUNDLE if it is set";
    throw std::runtime_error(reason);
  }

 private:
  void trust(const Authorities& authorities, CURLoption file_option, CURLoption folders_option) {
    set(file_option, authorities.file.empty() ? nullptr : authorities.file.c_str());
    set(folders_option, authorities.folders.empty() ? nullptr : authorities.folders.c_str());
  }

  // Bytes count as progress once the socket has taken them. By default it takes megabytes at once, and a slow link
  // would then seem stuck for the seconds that it needs to deliver those.
  static int limit_unsent_bytes(void* /*unused*/, curl_socket_t socket, curlsocktype /*purpose*/) {
    constexpr int kMostUnsent = 32 << 10;
    ::setsockopt(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &kMostUnsent, sizeof kMostUnsent);
    return CURL_SOCKOPT_OK;
  }

  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{::curl_easy_init(), ::curl_easy_cleanup};
};

}  // namespace cukiln
