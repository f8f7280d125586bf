// The store behind the scheme s3://.
#pragma once

#include <string>

#include "cache/remote/object_store.hpp"
#include "cache/remote/url.hpp"

namespace cukiln {

/// A prefix in a bucket of Amazon S3, or of a server with the same interface. The URL's host is the bucket.
class S3Store final : public ObjectStore {
 public:
  S3Store(Url url, std::chrono::milliseconds timeout) : ObjectStore(timeout), url_(std::move(url)) {}

  /// "s3://bucket/prefix". A URL that does not name those is an `ArgumentError`.
  static std::string label_of(const Url& url);

  /// It follows from the URL and the `AWS_*` variables. No file and no service is asked for credentials.
  [[nodiscard]] Endpoint endpoint() const override;

 private:
  [[nodiscard]] bool means_absent(const HttpResponse& response) const override;
  [[nodiscard]] std::string cause_of(const HttpResponse& response) const override;

  Url url_;
};

}  // namespace cukiln
