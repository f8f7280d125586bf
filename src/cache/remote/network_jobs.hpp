// The messages between the library and the program `network`, which has libcurl in it.
//
// The program's one argument says what it is for:
//
//   http     It answers each `HttpJob` with any number of `NetworkReport`s, of which the last is final.
//   tunnel   It answers one `TunnelJob` with a final `NetworkReport`. From then on its socket carries the bytes of a
//            TLS connection, in the clear and with no framing.
//
// Credentials travel only in these messages. The program has no deadline of its own: its caller ends it.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "util/codec.hpp"

namespace cukiln {

/// The program ends itself after this long with no `HttpJob`. Most servers have closed its connections by then.
inline constexpr std::chrono::seconds kNetworkIdleLife{60};

/// The certificate authorities that a server must be signed by. Either path may be empty.
struct Authorities {
  std::string file;
  /// Folders of certificates that are named by their hashes, with `:` between them.
  std::string folders;
};

void fields(Is<Authorities> auto& self, auto&& visit) {
  visit("file", self.file);
  visit("folders", self.folders);
}

/// With no user, the password is a bearer token. With neither, requests are anonymous.
struct Credentials {
  std::string user;
  std::string password;
  /// If it is set, the user and the password are an S3 key, which signs each request for this region.
  std::string s3_region;
  std::string s3_session_token;
};

void fields(Is<Credentials> auto& self, auto&& visit) {
  visit("user", self.user);
  visit("password", self.password);
  visit("s3_region", self.s3_region);
  visit("s3_session_token", self.s3_session_token);
}

/// A folder on an HTTP server, and what it takes to reach it.
struct Endpoint {
  /// It ends in a slash, and holds no credentials.
  std::string url;
  Credentials credentials;
  Authorities authorities;
};

void fields(Is<Endpoint> auto& self, auto&& visit) {
  visit("url", self.url);
  visit("credentials", self.credentials);
  visit("authorities", self.authorities);
}

struct HttpRequest {
  /// "GET" or "PUT".
  std::string method;
  /// The name of an object in the endpoint's folder.
  std::string object;
  /// A header such as "If-Match: ...", or nothing.
  std::string condition;
  std::string body;
  /// A longer response fails the job.
  std::uint64_t most_bytes = 0;
};

void fields(Is<HttpRequest> auto& self, auto&& visit) {
  visit("method", self.method);
  visit("object", self.object);
  visit("condition", self.condition);
  visit("body", self.body);
  visit("most_bytes", self.most_bytes);
}

struct HttpResponse {
  std::uint32_t status = 0;
  /// Empty unless the server gave one that `If-Match` can use.
  std::string etag;
  std::string body;
};

void fields(Is<HttpResponse> auto& self, auto&& visit) {
  visit("status", self.status);
  visit("etag", self.etag);
  visit("body", self.body);
}

/// Requests that may be made in any order, and side by side.
struct HttpJob {
  Endpoint endpoint;
  std::vector<HttpRequest> requests;
};

void fields(Is<HttpJob> auto& self, auto&& visit) {
  visit("endpoint", self.endpoint);
  visit("requests", self.requests);
}

struct TunnelJob {
  /// "host:port".
  std::string address;
  Authorities authorities;
};

void fields(Is<TunnelJob> auto& self, auto&& visit) {
  visit("address", self.address);
  visit("authorities", self.authorities);
}

struct NetworkReport {
  /// The progress since the last report.
  std::uint64_t bytes = 0;
  std::uint64_t answers = 0;
  bool is_final = false;
  /// Why the job failed, if it did.
  std::string error;
  /// One for each request, in their order, in the final report of a job that did not fail.
  std::vector<HttpResponse> responses;
};

void fields(Is<NetworkReport> auto& self, auto&& visit) {
  visit("bytes", self.bytes);
  visit("answers", self.answers);
  visit("is_final", self.is_final);
  visit("error", self.error);
  visit("responses", self.responses);
}

}  // namespace cukiln
