// Such a server has no listing and no append, so a name is added to an index by reading the index and writing it back.
// Two writers can then race:
//
// - Within a process, a lock keeps them apart.
// - Each write is conditional on the index being as it was read. S3 honours that, and the loser reads and tries again.
// - A server such as nginx ignores the condition. Each writer reads the index again, and repeats a write that was lost.
// - A write can still be lost after that reading. The entry is then a miss, and whoever compiles it or runs `warm`
//   files it again. An index only suggests entries, each of which is verified, so no race gives a wrong kernel.
#include "cache/remote/object_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cache/entry_format.hpp"
#include "model/limits.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

constexpr std::string_view kIndexMagic = "cukiln-index\n";

// An id keeps its newest names, since older ones are of sources long since edited.
constexpr std::size_t kMostNames = 256;

// For an index, and for the answer to a PUT.
constexpr std::uint64_t kSmallReplyBytes = std::uint64_t{1} << 20;

// Each round of a race has a winner. A writer that has lost this many writes with no condition, so that it ends.
constexpr int kMostRounds = 16;

constexpr std::uint32_t kOk = 200;
constexpr std::uint32_t kNotImplemented = 501;

bool is_success(const HttpResponse& response) { return response.status / 100 == 2; }

// Object storage gives these now and then, and expects the request to be repeated.
bool is_overloaded(const HttpResponse& response) {
  return has(std::array{429U, 500U, 502U, 503U, 504U}, response.status);
}

// The object was removed, is being written, or has changed, since it was read.
bool has_lost_race(const HttpResponse& response) { return has(std::array{404U, 409U, 412U}, response.status); }

// All objects lie in one folder, since some servers do not make folders on demand.
std::string object_name(std::string_view kind, std::string_view name) {
  return fmt::format("cukiln-{}-{}-{}", kCacheVersion, kind, name);
}

HttpRequest get_request(std::string object, std::uint64_t most_bytes) {
  return {.method = "GET", .object = std::move(object), .most_bytes = most_bytes};
}

HttpRequest put_request(std::string object, std::string body) {
  return {.method = "PUT", .object = std::move(object), .body = std::move(body), .most_bytes = kSmallReplyBytes};
}

// The header by which a PUT succeeds only if the object is still as `read` found it.
std::string condition_from(const HttpResponse& read) {
  if (read.status != kOk) return "If-None-Match: *";
  return read.etag.empty() ? "" : "If-Match: " + read.etag;
}

}  // namespace

std::string write_object_index(const std::vector<std::string>& names) {
  std::string bytes(kIndexMagic);
  for (std::size_t i = 0; i < std::min(names.size(), kMostNames); ++i) bytes += names[i] + "\n";
  return bytes;
}

std::optional<std::vector<std::string>> read_object_index(std::string_view bytes) {
  std::vector<std::string> names;
  if (kIndexMagic.starts_with(bytes)) return names;
  if (!bytes.starts_with(kIndexMagic)) return std::nullopt;
  // A name goes into a URL, so nothing but the name of an entry may pass.
  for (const std::string_view line : split(bytes.substr(kIndexMagic.size()), "\n")) {
    if (names.size() < kMostNames && target_of_entry(line) && !has(names, line)) names.emplace_back(line);
  }
  return names;
}

// The requests of one call, which share a process and a deadline.
class ObjectStore::Operation {
 public:
  Operation(const ObjectStore& store, NetworkProcess& process)
      : store_(store), process_(process), endpoint_(store.endpoint()), deadline_(store.timeout_) {}

  std::optional<std::string> read(const std::string& object, std::uint64_t most_bytes) {
    HttpResponse response = std::move(read_all({get_request(object, most_bytes)}).front());
    return response.status == kOk ? std::optional(std::move(response.body)) : std::nullopt;
  }

  void write(const std::string& object, const std::string& bytes) {
    std::vector<HttpRequest> requests;
    requests.push_back(put_request(object, bytes));
    const HttpResponse response = exchange(std::move(requests)).front();
    if (!is_success(response)) throw Refusal(describe(response));
  }

  void file_under(const std::vector<std::string>& ids, const std::string& name) {
    std::vector<std::string> indexes;
    for (const std::string& id : ids) indexes.push_back(object_name("index", id));
    for (round_ = 1; round_ <= kMostRounds && !indexes.empty(); ++round_) {
      if (round_ == kMostRounds) uses_conditions_ = false;
      const std::vector<HttpRequest> updates = updates_for(indexes, name);
      write_indexes(updates);
      indexes.clear();
      for (const HttpRequest& update : updates) indexes.push_back(update.object);
    }
  }

 private:
  // The PUT for each of `indexes` that lacks `name`.
  std::vector<HttpRequest> updates_for(const std::vector<std::string>& indexes, const std::string& name) {
    std::vector<HttpRequest> reads;
    for (const std::string& index : indexes) reads.push_back(get_request(index, kSmallReplyBytes));
    const std::vector<HttpResponse> found = read_all(std::move(reads));
    std::vector<HttpRequest> updates;
    for (std::size_t i = 0; i < indexes.size(); ++i) {
      std::vector<std::string> names = names_to_keep(found[i]);
      if (has(names, name)) continue;
      names.insert(names.begin(), name);
      updates.push_back(put_request(indexes[i], write_object_index(names)));
      if (uses_conditions_) updates.back().condition = condition_from(found[i]);
    }
    return updates;
  }

  // Something else in the place of an index is replaced. If it is still there after that, this is no store.
  [[nodiscard]] std::vector<std::string> names_to_keep(const HttpResponse& read) const {
    if (read.status != kOk) return {};
    if (auto names = read_object_index(read.body)) return std::move(*names);
    // The first write may have been turned down for having a condition.
    if (round_ > 2) throw Refusal("it does not give back what was written to it");
    return {};
  }

  void write_indexes(const std::vector<HttpRequest>& updates) {
    if (updates.empty()) return;
    const bool had_conditions = uses_conditions_;
    for (const HttpResponse& response : exchange(updates)) {
      if (is_success(response) || (had_conditions && has_lost_race(response))) continue;
      if (!had_conditions || response.status != kNotImplemented) throw Refusal(describe(response));
      uses_conditions_ = false;
    }
  }

  // Each response either has the object or says that it is absent.
  std::vector<HttpResponse> read_all(std::vector<HttpRequest> requests) {
    std::vector<HttpResponse> responses = exchange(std::move(requests));
    for (const HttpResponse& response : responses) {
      if (response.status == kOk || store_.means_absent(response)) continue;
      // A server that cannot even serve reads is given a pause.
      if (is_overloaded(response)) throw std::runtime_error(describe(response));
      throw Refusal(describe(response));
    }
    return responses;
  }

  // Makes the requests side by side, and once more those that found the server overloaded.
  std::vector<HttpResponse> exchange(std::vector<HttpRequest> requests) {
    HttpJob job{.endpoint = endpoint_, .requests = std::move(requests)};
    std::vector<HttpResponse> responses = process_.run(job, deadline_);
    HttpJob again{.endpoint = endpoint_};
    std::vector<std::size_t> positions;
    for (std::size_t i = 0; i < responses.size(); ++i) {
      if (!is_overloaded(responses[i])) continue;
      again.requests.push_back(std::move(job.requests[i]));
      positions.push_back(i);
    }
    if (positions.empty()) return responses;
    std::vector<HttpResponse> second = process_.run(again, deadline_);
    for (std::size_t i = 0; i < positions.size(); ++i) responses[positions[i]] = std::move(second[i]);
    return responses;
  }

  [[nodiscard]] std::string describe(const HttpResponse& response) const {
    const std::string cause = store_.cause_of(response);
    return fmt::format("it answered with status {}{}{}", response.status, cause.empty() ? "" : ": ", cause);
  }

  const ObjectStore& store_;
  NetworkProcess& process_;
  Endpoint endpoint_;
  RequestDeadline deadline_;
  /// Of reading and writing indexes, from 1.
  int round_ = 0;
  bool uses_conditions_ = true;
};

template <class Work>
void ObjectStore::operate(const Work& work) {
  processes_.use([] { return std::make_unique<NetworkProcess>(NetworkRole::http); },
                 [&](NetworkProcess& process) {
                   Operation operation(*this, process);
                   work(operation);
                 });
}

std::vector<std::string> ObjectStore::list(const std::string& id) {
  std::optional<std::string> bytes;
  operate([&](Operation& operation) { bytes = operation.read(object_name("index", id), kSmallReplyBytes); });
  if (auto names = read_object_index(bytes.value_or(""))) return std::move(*names);
  throw Refusal(fmt::format("it answered for {} with something that is not an index", object_name("index", id)));
}

std::optional<std::string> ObjectStore::get(const std::string& name) {
  std::optional<std::string> bytes;
  operate([&](Operation& operation) { bytes = operation.read(object_name("entry", name), limits::kEntryBytes); });
  return bytes;
}

// The entry goes first, so that no index names one that has yet to arrive.
void ObjectStore::put(const std::string& name, const std::vector<std::string>& ids, const std::string& entry) {
  const KeyedLock lock(fmt::format("writing to the object store at {}", fmt::ptr(this)));
  operate([&](Operation& operation) {
    operation.write(object_name("entry", name), entry);
    operation.file_under(ids, name);
  });
}

}  // namespace cukiln
