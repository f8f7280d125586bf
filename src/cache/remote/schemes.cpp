// The table of URL schemes, which is the only place that names the kinds of remote store.
//
// To add a kind, write a `Store` with a static `label_of(url)` and a constructor from a URL and a timeout, as
// `RedisStore` has, and give it a row here. It needs only to move bytes within the timeout, and to throw if it cannot:
// verifying entries, logging faults and writing in the background are done for it.
#include "cache/remote/schemes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cukiln/error.hpp>
#include <vector>

#include "cache/remote/http_store.hpp"
#include "cache/remote/redis_store.hpp"
#include "cache/remote/s3_store.hpp"

namespace cukiln {
namespace {

struct Scheme {
  std::string_view name;
  /// What follows "://", as an error shows it.
  std::string_view form;
  std::chrono::milliseconds default_timeout;
  /// The address without its credentials. A URL that the store cannot use is an `ArgumentError` that does not quote it.
  std::string (*label_of)(const Url&);
  std::shared_ptr<Store> (*open)(const Url&, std::chrono::milliseconds timeout);
};

template <class Kind>
constexpr Scheme scheme_for(std::string_view name, std::string_view form, std::chrono::milliseconds default_timeout) {
  const auto open = [](const Url& url, std::chrono::milliseconds timeout) -> std::shared_ptr<Store> {
    return std::make_shared<Kind>(url, timeout);
  };
  return {.name = name, .form = form, .default_timeout = default_timeout, .label_of = Kind::label_of, .open = open};
}

constexpr std::string_view kRedisForm = "[[user]:password@]host[:port][/database]";
constexpr std::string_view kHttpForm = "[user:password@|token@]host[:port][/folder]";

// The longer one leaves time to start a process and for a handshake, and object storage is slow to answer.
constexpr std::chrono::milliseconds kShortTimeout{500};
constexpr std::chrono::milliseconds kLongTimeout{3000};

constexpr std::array kSchemes{
    scheme_for<RedisStore>("redis", kRedisForm, kShortTimeout),
    scheme_for<RedisStore>("rediss", kRedisForm, kLongTimeout),
    scheme_for<RedisStore>("valkey", kRedisForm, kShortTimeout),
    scheme_for<RedisStore>("valkeys", kRedisForm, kLongTimeout),
    scheme_for<HttpStore>("http", kHttpForm, kLongTimeout),
    scheme_for<HttpStore>("https", kHttpForm, kLongTimeout),
    scheme_for<S3Store>("s3", "[key:secret@]bucket[/prefix]", kLongTimeout),
};

const Scheme& scheme_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Scheme& scheme : kSchemes) {
    if (scheme.name == name) return scheme;
    names.push_back(scheme.name);
  }
  throw ArgumentError(
      fmt::format("the URL does not start with a known scheme; those are {}://", fmt::join(names, "://, ")));
}

}  // namespace

RemoteAddress RemoteAddress::parse(std::string_view text) {
  const Scheme& scheme = scheme_named(Url::scheme_of(text));
  try {
    const Url url = Url::parse(text);
    return {url, scheme.label_of(url)};
  } catch (const ArgumentError& error) {
    throw ArgumentError(fmt::format("the URL {}; write it as {}://{}", error.what(), scheme.name, scheme.form));
  }
}

std::chrono::milliseconds RemoteAddress::default_timeout() const { return scheme_named(url_.scheme).default_timeout; }

std::shared_ptr<Store> RemoteAddress::open(std::chrono::milliseconds timeout) const {
  return scheme_named(url_.scheme).open(url_, timeout);
}

}  // namespace cukiln
