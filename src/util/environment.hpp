#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "util/file.hpp"

namespace cukiln {

/// The value of an environment variable; empty if it is not set.
std::string environment(const std::string& name);

/// The real path of the first program of this name on `PATH`.
std::optional<fs::path> find_program(std::string_view name);

/// The cores that this process may use: its affinity, cut down to its cgroup's quota.
unsigned usable_cores(const fs::path& cgroups = "/sys/fs/cgroup");

/// The memory that this process may use: the machine's, cut down to its cgroup's limit.
std::uint64_t usable_memory(const fs::path& cgroups = "/sys/fs/cgroup");

}  // namespace cukiln
