// The counts of `stats` that arise in more than one folder.
#pragma once

#include <atomic>
#include <cstdint>

namespace cukiln {

/// `Stats` says what each counts.
struct Counters {
  std::atomic<std::uint64_t> failures = 0;
  std::atomic<std::uint64_t> store_errors = 0;
  std::atomic<std::uint64_t> modules = 0;
};

inline Counters& counters() {
  static constinit Counters instance;
  return instance;
}

}  // namespace cukiln
