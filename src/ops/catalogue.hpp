// What each operator needs in order to be built ahead of time.
#pragma once

#include <cstdint>
#include <cukiln/ops.hpp>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ops/check.hpp"

namespace cukiln::ops {

/// An operator's settings in a manifest. A value that is missing or wrong is an `ArgumentError` that names its key.
class Description {
 public:
  explicit Description(const std::map<std::string, std::string>& settings) : settings_(settings) {}

  /// With no `fallback`, the key must be given.
  DType dtype(const std::string& key, DTypes allowed, std::optional<DType> fallback = {});
  std::int64_t count(const std::string& key, std::optional<std::int64_t> fallback = {});
  bool flag(const std::string& key, bool fallback = false);

  /// Refuses the keys that nothing has asked for.
  void check_all_read() const;

 private:
  const std::string* find(const std::string& key, bool is_required);

  const std::map<std::string, std::string>& settings_;
  std::set<std::string> read_;
};

std::vector<Kernel> bias_act_kernels(Description& description);

}  // namespace cukiln::ops
