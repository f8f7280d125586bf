// Makes the requests of an `HttpJob`.
#pragma once

#include <curl/curl.h>

#include <functional>
#include <memory>

#include "cache/remote/network_jobs.hpp"

namespace cukiln {

/// It keeps its connections from one job to the next.
class HttpClient {
 public:
  /// Returns the final report, and gives the others to `send_progress`. If a request gets no whole response, the job
  /// fails with a `std::runtime_error`.
  NetworkReport run(const HttpJob& job, const std::function<void(const NetworkReport&)>& send_progress);

 private:
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_{::curl_multi_init(), ::curl_multi_cleanup};
};

}  // namespace cukiln
