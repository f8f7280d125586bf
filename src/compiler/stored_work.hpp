// Where a compile finds the work of earlier ones, and leaves its own: in the store, or in this process's memory.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/compilation.hpp"
#include "compiler/lookup_trace.hpp"
#include "util/digest.hpp"

namespace cukiln {

/// The key for work of one `kind` that depends on `parts`. It is another for each compiler and each revision of cukiln.
template <class... Parts>
std::string work_key(const Compilation& compilation, std::string_view kind, const Parts&... parts) {
  return digest(encode(kind, build_revision(), compilation.compiler().build_id, parts...));
}

/// Nothing if `bytes` are absent, or are not a `Work`.
template <class Work>
std::optional<Work> decode_work(const std::optional<std::string>& bytes) {
  try {
    return bytes ? std::optional(decode<Work>(*bytes)) : std::nullopt;
  } catch (const FormatError&) {
    return std::nullopt;
  }
}

/// One version of some work on headers.
struct HeaderVariant {
  /// What the compiler was given.
  std::vector<Lookup> lookups;
  /// What it said.
  std::string log;
};

void fields(Is<HeaderVariant> auto& self, auto&& visit) {
  visit("lookups", self.lookups);
  visit("log", self.log);
}

/// The few versions of the work under one key, as when a header is edited or two projects have one of the same name.
/// The list is one item of the store, and the work of each variant is another.
class HeaderVariants {
 public:
  HeaderVariants(ReuseStore& store, std::string key) : store_(store), key_(std::move(key)) {}

  /// The variant whose lookups have the same replies now.
  [[nodiscard]] std::optional<HeaderVariant> find(const FetchFile& fetch) const;

  /// The key of its work.
  [[nodiscard]] std::string key_of(const HeaderVariant& variant) const;

  /// Stores a variant with its work, in place of the oldest if there are too many.
  void add(HeaderVariant variant, std::string work) const;

 private:
  [[nodiscard]] std::vector<HeaderVariant> list() const;

  ReuseStore& store_;
  std::string key_;
};

/// Lets one thread of the process at a time do the work for a key. The others do not wait, and go on without it.
class WorkClaim {
 public:
  explicit WorkClaim(std::string key);
  ~WorkClaim();
  WorkClaim(const WorkClaim&) = delete;
  WorkClaim& operator=(const WorkClaim&) = delete;

  [[nodiscard]] bool is_held() const { return is_held_; }

 private:
  std::string key_;
  bool is_held_;
};

/// Keeps `work`, which takes about `bytes`, in memory. The oldest goes once there is more than a fixed amount.
void remember_work(std::string key, std::shared_ptr<const void> work, std::size_t bytes);

/// All that is remembered under `key`, the newest first. The kind in the key says what type it has.
std::vector<std::shared_ptr<const void>> recall_work(const std::string& key);

}  // namespace cukiln
