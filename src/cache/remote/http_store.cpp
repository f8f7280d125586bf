// A user and a password in the URL are sent by Basic authentication, and a password alone as a bearer token.
#include "cache/remote/http_store.hpp"

#include <fmt/format.h>

#include <cukiln/error.hpp>

namespace cukiln {

std::string HttpStore::label_of(const Url& url) {
  // In https://host/team@other, taking "host/team" for a token would send it to the host "other".
  if (url.has_slash_before_at) throw ArgumentError("has a `/` before an `@`, which needs %2F or %40 in place of one");
  if (url.path.find_first_of("?#") != std::string::npos) throw ArgumentError("has a query or a fragment");
  if (!is_visible_ascii(url.path)) throw ArgumentError("has a path with a character that needs a % escape");
  if (url.user.empty() && !is_visible_ascii(url.password))
    throw ArgumentError("has a token with a blank or a character that is not ASCII");
  std::string label = fmt::format("{}://{}/{}", url.scheme, url.address(), url.path);
  while (label.ends_with('/')) label.pop_back();
  return label;
}

Endpoint HttpStore::endpoint() const {
  return {.url = label_of(url_) + "/",
          .credentials = {.user = url_.user, .password = url_.password},
          .authorities = url_.scheme == "https" ? trusted_authorities() : Authorities()};
}

std::string HttpStore::cause_of(const HttpResponse& response) const {
  if (response.status / 100 == 3) return "cukiln follows no redirect, so name the final URL";
  switch (response.status) {
    case 401:
      return "the URL lacks the right user and password, or token";
    case 403:
      return "it denies access";
    case 404:
    case 409:
      return "the folder does not exist";
    case 405:
    case 501:
      return "it does not take PUT; allow that, or set CUKILN_REMOTE_MODE=read-only";
    case 413:
      return "the entry is over its limit on uploads";
    case 507:
      return "it is full";
    default:
      return {};
  }
}

}  // namespace cukiln
