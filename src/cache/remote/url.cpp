// The credentials are cut off first, at the last `@`, so that a password may hold any character without an escape.
#include "cache/remote/url.hpp"

#include <algorithm>
#include <charconv>
#include <cukiln/error.hpp>

#include "util/text.hpp"

namespace cukiln {
namespace {

constexpr std::string_view kAfterScheme = "://";
constexpr std::size_t kNone = std::string_view::npos;

// The byte that an escape such as "%40" at the start of `text` stands for.
std::optional<char> leading_escape(std::string_view text) {
  if (text.size() < 3 || text.front() != '%') return std::nullopt;
  const std::string_view digits = text.substr(1, 2);
  const char* end = digits.data() + digits.size();
  unsigned char byte = 0;
  if (std::from_chars(digits.data(), end, byte, 16).ptr != end) return std::nullopt;
  return static_cast<char>(byte);
}

std::string percent_decoded(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::optional<char> escaped = leading_escape(text);
    result += escaped.value_or(text.front());
    text.remove_prefix(escaped ? 3 : 1);
  }
  return result;
}

// With no colon, all of it is the password.
void read_credentials(std::string_view text, Url& url) {
  if (const std::size_t colon = text.find(':'); colon != kNone) {
    url.user = percent_decoded(text.substr(0, colon));
    text.remove_prefix(colon + 1);
  }
  url.password = percent_decoded(text);
}

void read_host_and_port(std::string_view text, Url& url) {
  // The colons inside brackets belong to an IPv6 address.
  if (const std::size_t colon = text.rfind(':'); colon != kNone && !text.ends_with(']')) {
    const std::uint64_t port = parse_unsigned(text.substr(colon + 1)).value_or(0);
    if (port == 0 || port > 65535) throw ArgumentError("has a port that is not a number from 1 to 65535");
    url.port = static_cast<int>(port);
    text = text.substr(0, colon);
  }
  const bool has_brackets = text.starts_with('[') && text.ends_with(']');
  url.host = has_brackets ? text.substr(1, text.size() - 2) : text;
  if (url.host.empty() || url.host.find_first_of("?#= \\[]") != kNone) throw ArgumentError("has no host name");
}

}  // namespace

std::string_view Url::scheme_of(std::string_view text) {
  const std::size_t end = text.find(kAfterScheme);
  return end == kNone ? std::string_view() : text.substr(0, end);
}

Url Url::parse(std::string_view text) {
  Url url;
  url.scheme = scheme_of(text);
  if (url.scheme.empty()) throw ArgumentError("has no scheme");
  text.remove_prefix(url.scheme.size() + kAfterScheme.size());
  if (const std::size_t at = text.rfind('@'); at != kNone) {
    read_credentials(text.substr(0, at), url);
    url.has_slash_before_at = text.find('/') < at;
    text.remove_prefix(at + 1);
  }
  if (const std::size_t slash = text.find('/'); slash != kNone) {
    url.path = text.substr(slash + 1);
    text = text.substr(0, slash);
  }
  read_host_and_port(text, url);
  return url;
}

std::string Url::address() const {
  const std::string name = contains(host, ":") ? "[" + host + "]" : host;
  return port ? name + ":" + std::to_string(*port) : name;
}

bool is_visible_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter <= '~'; });
}

}  // namespace cukiln
