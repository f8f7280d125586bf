// A running copy of the program `network`, which does all of cukiln's HTTP and TLS.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cache/remote/network_jobs.hpp"
#include "cache/remote/request_deadline.hpp"
#include "util/child.hpp"

namespace cukiln {

/// Those of `SSL_CERT_FILE` and `SSL_CERT_DIR`, with the system's file where the first is not set. `preferred_variable`
/// may name a variable that goes ahead of `SSL_CERT_FILE`.
Authorities trusted_authorities(const std::string& preferred_variable = {});

enum class NetworkRole : std::uint8_t { http, tunnel };

/// A failure is a `std::runtime_error`, after which the process is of no use.
class NetworkProcess {
 public:
  explicit NetworkProcess(NetworkRole role);

  /// Whether it can take an `HttpJob`. One that belongs to the parent of this process cannot.
  [[nodiscard]] bool is_usable() const;

  /// The responses, whatever their statuses. Connections stay open for the next job.
  std::vector<HttpResponse> run(const HttpJob& job, RequestDeadline& deadline);

  /// Connects with TLS. After that, `socket` leads to the server.
  void run(const TunnelJob& job, RequestDeadline& deadline);

  [[nodiscard]] int socket() const { return child_.socket(); }

  /// Ends the process, and tells how it ended and what it last printed.
  std::string finish() { return child_.finish().text; }

 private:
  NetworkReport ask(const std::string& message, RequestDeadline& deadline);

  Child child_;
  Clock::time_point idle_since_ = Clock::now();
};

}  // namespace cukiln
