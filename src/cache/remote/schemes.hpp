// The address of a remote store, whose URL scheme decides what kind of store it is.
#pragma once

#include <chrono>
#include <cukiln/store.hpp>
#include <memory>
#include <string>
#include <string_view>

#include "cache/remote/url.hpp"

namespace cukiln {

/// A URL that its scheme has accepted. It gives out its credentials to nothing but the store.
class RemoteAddress {
 public:
  /// Any other text is an `ArgumentError`. It never quotes `text`, which may hold a password.
  static RemoteAddress parse(std::string_view text);

  /// The address as it may be printed: without the user and the password.
  [[nodiscard]] const std::string& label() const { return label_; }

  /// The bound on each request that suits this kind of store.
  [[nodiscard]] std::chrono::milliseconds default_timeout() const;

  /// A new client of the store, which connects at its first request. `timeout` bounds each request.
  [[nodiscard]] std::shared_ptr<Store> open(std::chrono::milliseconds timeout) const;

  bool operator==(const RemoteAddress&) const = default;

 private:
  RemoteAddress(Url url, std::string label) : url_(std::move(url)), label_(std::move(label)) {}

  Url url_;
  std::string label_;
};

}  // namespace cukiln
