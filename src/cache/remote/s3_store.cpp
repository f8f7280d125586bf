// The variables have the names and the precedence that Amazon's own tools give them. No error quotes their values.
#include "cache/remote/s3_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cukiln/error.hpp>

#include "cache/remote/http_store.hpp"
#include "util/environment.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

struct KnownError {
  std::string_view code;
  std::string_view advice;
};

constexpr std::string_view kWrongRegion = "set AWS_REGION to the bucket's region";

constexpr auto kKnownErrors = std::to_array<KnownError>({
    {"AccessDenied",
     "it takes a key in AWS_ACCESS_KEY_ID with s3:GetObject, s3:ListBucket and, to write, s3:PutObject"},
    {"AuthorizationHeaderMalformed", kWrongRegion},
    {"ExpiredToken", "renew AWS_SESSION_TOKEN and its key"},
    {"IllegalLocationConstraintException", kWrongRegion},
    {"PermanentRedirect", kWrongRegion},
    {"RequestTimeTooSkewed", "this machine's clock is wrong"},
    {"SignatureDoesNotMatch", "the secret key is wrong"},
    {"TemporaryRedirect", kWrongRegion},
});

bool is_letter_or_digit(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9');
}

// Whether `text` is not empty, and has only letters, digits and `others`.
bool is_word(std::string_view text, std::string_view others) {
  return !text.empty() &&
         std::ranges::all_of(text, [&](char letter) { return is_letter_or_digit(letter) || has(others, letter); });
}

// The `NoSuchKey` of "<Error><Code>NoSuchKey</Code>..."; empty if there is no such word.
std::string_view error_code(const HttpResponse& response) {
  constexpr std::string_view kTag = "<Code>";
  constexpr std::size_t kLongest = 64;
  const std::size_t tag = response.body.find(kTag);
  if (tag == std::string::npos) return {};
  const std::string_view rest = std::string_view(response.body).substr(tag + kTag.size(), kLongest);
  const std::string_view code = rest.substr(0, rest.find('<'));
  return is_word(code, "") ? code : std::string_view();
}

struct Variable {
  std::string name;
  std::string value;
};

// The first of `names` that is set. Its value is trimmed, since a secret that came from a file often ends in a newline.
Variable first_set(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const std::string value(trim(environment(name)));
    if (!is_visible_ascii(value))
      throw std::runtime_error(fmt::format("{} has a blank or a character that is not ASCII", name));
    if (!value.empty()) return {name, value};
  }
  return {};
}

std::string region_from_environment() {
  const Variable region = first_set({"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (region.value.empty()) return "us-east-1";
  if (!is_word(region.value, "-_")) throw std::runtime_error(region.name + " is not a region such as us-east-1");
  return region.value;
}

Credentials credentials_for(const Url& url, const std::string& region) {
  if (!url.user.empty()) return {.user = url.user, .password = url.password, .s3_region = region};
  const std::string key = first_set({"AWS_ACCESS_KEY_ID"}).value;
  const std::string secret = first_set({"AWS_SECRET_ACCESS_KEY"}).value;
  if (key.empty() != secret.empty())
    throw std::runtime_error("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set");
  return {
      .user = key, .password = secret, .s3_region = region, .s3_session_token = first_set({"AWS_SESSION_TOKEN"}).value};
}

std::string server_named_by(const Variable& endpoint) {
  try {
    const Url url = Url::parse(endpoint.value);
    if (url.scheme != "https" && url.scheme != "http") throw ArgumentError("has another scheme");
    if (!url.user.empty() || !url.password.empty()) throw ArgumentError("has credentials");
    return HttpStore::label_of(url);
  } catch (const ArgumentError& error) {
    throw std::runtime_error(fmt::format("{} {}; write it as https://host[:port]", endpoint.name, error.what()));
  }
}

std::string bucket_url(const std::string& bucket, const std::string& region) {
  const Variable endpoint = first_set({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  if (!endpoint.value.empty()) return fmt::format("{}/{}/", server_named_by(endpoint), bucket);
  const std::string amazon = fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
  // Amazon's certificate does not cover a bucket with a dot in its name, and a host name has no capital or underscore.
  const bool fits_host = bucket.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
  if (fits_host) return fmt::format("https://{}.{}/", bucket, amazon);
  return fmt::format("https://{}/{}/", amazon, bucket);
}

// libcurl signs a path as it is given, so it must already be escaped exactly as the server will escape it.
std::string escaped_prefix(std::string_view prefix) {
  std::string escaped;
  for (const std::string_view folder : split(prefix, "/")) {
    for (const char letter : folder) {
      const bool is_plain = is_word({&letter, 1}, "-._~");
      escaped += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
    }
    escaped += '/';
  }
  return escaped;
}

}  // namespace

std::string S3Store::label_of(const Url& url) {
  if (url.port) throw ArgumentError("has a port, which belongs in AWS_ENDPOINT_URL");
  if (!is_word(url.host, "-._") || url.host.starts_with('.')) throw ArgumentError("has no bucket name");
  if (url.user.empty() != url.password.empty()) throw ArgumentError("has an `@` with no key and secret before it");
  if (!is_visible_ascii(url.user)) throw ArgumentError("has a key with a blank or a character that is not ASCII");
  if (contains(url.path, "?")) throw ArgumentError("has a query");
  std::string label = "s3://" + url.host;
  for (const std::string_view folder : split(url.path, "/")) {
    if (folder == "." || folder == "..") throw ArgumentError("has `.` or `..` in its prefix");
    label.append("/").append(folder);
  }
  return label;
}

Endpoint S3Store::endpoint() const {
  const std::string region = region_from_environment();
  Endpoint endpoint{.url = bucket_url(url_.host, region) + escaped_prefix(url_.path),
                    .credentials = credentials_for(url_, region)};
  if (endpoint.url.starts_with("https:")) endpoint.authorities = trusted_authorities("AWS_CA_BUNDLE");
  return endpoint;
}

bool S3Store::means_absent(const HttpResponse& response) const {
  return response.status == 404 && error_code(response) != "NoSuchBucket";
}

std::string S3Store::cause_of(const HttpResponse& response) const {
  const std::string_view code = error_code(response);
  const auto* known = std::ranges::find(kKnownErrors, code, &KnownError::code);
  return known == kKnownErrors.end() ? std::string(code) : fmt::format("{}; {}", code, known->advice);
}

}  // namespace cukiln
