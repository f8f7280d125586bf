// Each call is one round trip of pipelined commands.
#include "cache/remote/redis_store.hpp"

#include <fmt/format.h>

#include <cukiln/error.hpp>
#include <span>

#include "cache/entry_format.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// An id keeps its newest 256 names, since older ones are of sources long since edited. Redis counts ranks from 0, and
// negative ones from the end.
constexpr std::string_view kLastRankKept = "255";
constexpr std::string_view kRanksDropped = "-257";

std::string key_of(std::string_view kind, std::string_view name) {
  return fmt::format("cukiln:{}:{}:{}", kCacheVersion, kind, name);
}

}  // namespace

std::string RedisStore::label_of(const Url& url) {
  const std::string database = url.path.empty() ? "0" : url.path;
  if (!parse_unsigned(database)) throw ArgumentError("has a database that is not a number");
  return fmt::format("{}://{}/{}", uses_tls(url) ? "rediss" : "redis", redis_address(url), database);
}

std::vector<std::string> RedisStore::exchange(const std::vector<RedisCommand>& commands) {
  RequestDeadline deadline(timeout_);
  std::vector<std::string> strings;
  connections_.use([&] { return std::make_unique<RedisConnection>(url_, deadline); },
                   [&](RedisConnection& connection) { strings = connection.run(commands, deadline); });
  return strings;
}

std::vector<std::string> RedisStore::list(const std::string& id) {
  return exchange({{"ZREVRANGE", key_of("index", id), "0", kLastRankKept}});
}

std::optional<std::string> RedisStore::get(const std::string& name) {
  std::vector<std::string> strings = exchange({{"GET", key_of("entry", name)}});
  return strings.empty() ? std::nullopt : std::optional(std::move(strings.front()));
}

void RedisStore::put(const std::string& name, const std::vector<std::string>& ids, const std::string& entry) {
  const std::string now =
      std::to_string(std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1));
  std::vector<std::string> keys{key_of("entry", name)};
  for (const std::string& id : ids) keys.push_back(key_of("index", id));
  std::vector<RedisCommand> commands{{"SET", keys.front(), entry}};
  for (const std::string& index : std::span(keys).subspan(1)) {
    commands.push_back({"ZADD", index, now, name});
    commands.push_back({"ZREMRANGEBYRANK", index, "0", kRanksDropped});
  }
  exchange(commands);
}

void RedisStore::discard(const std::string& name) { exchange({{"DEL", key_of("entry", name)}}); }

}  // namespace cukiln
