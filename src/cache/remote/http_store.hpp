// The store behind the schemes http:// and https://.
#pragma once

#include <string>

#include "cache/remote/object_store.hpp"
#include "cache/remote/url.hpp"

namespace cukiln {

/// A folder on a web server that takes PUT, such as nginx with WebDAV.
class HttpStore final : public ObjectStore {
 public:
  HttpStore(Url url, std::chrono::milliseconds timeout) : ObjectStore(timeout), url_(std::move(url)) {}

  /// The URL without its credentials, and with no slash at its end. One that cannot name a folder is an
  /// `ArgumentError`.
  static std::string label_of(const Url& url);

 private:
  [[nodiscard]] Endpoint endpoint() const override;
  [[nodiscard]] bool means_absent(const HttpResponse& response) const override { return response.status == 404; }
  [[nodiscard]] std::string cause_of(const HttpResponse& response) const override;

  Url url_;
};

}  // namespace cukiln
