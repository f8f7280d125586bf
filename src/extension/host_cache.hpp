// The disk cache, for host objects and libraries. They are code for the CPU, so no other store is ever asked for them.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "resolve/configuration.hpp"
#include "util/codec.hpp"

namespace cukiln {

/// A key is a digest. No fault of the cache fails a build. Any thread may use it.
class HostCache {
 public:
  [[nodiscard]] const Settings& settings() const { return configuration_->settings(); }

  template <class T>
  [[nodiscard]] std::optional<T> get(const std::string& key) const {
    const std::optional<std::string> bytes = read(key);
    return bytes ? std::optional(decode<T>(*bytes)) : std::nullopt;
  }

  template <class T>
  void put(const std::string& key, const T& value) const {
    write(key, encode(value));
  }

  /// Calls `build` unless `find` succeeds, and keeps other threads and processes from building `key` meanwhile. Where
  /// the settings forbid compiling, a miss is a `NotCachedError` about `subject`.
  void find_or_build(const std::string& key, const std::string& subject, const std::function<bool()>& find,
                     const std::function<void()>& build) const;

 private:
  [[nodiscard]] std::optional<std::string> read(const std::string& key) const;
  void write(const std::string& key, const std::string& bytes) const;

  std::shared_ptr<Configuration> configuration_ = Configuration::current();
};

}  // namespace cukiln
