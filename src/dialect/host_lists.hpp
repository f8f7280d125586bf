// The lists in host_lists/, of names that nvcc's host libraries have and that the stand-ins lack.
#pragma once

#include <string_view>
#include <unordered_set>

#include "util/embedded.hpp"
#include "util/text.hpp"

namespace cukiln {

using HostList = std::unordered_set<std::string_view>;

/// The words of a file of that folder. The result is never destroyed, since other threads may compile during exit.
inline const HostList& read_host_list(const std::string& file) {
  const std::vector<std::string_view> names =
      split(embedded_file("src/dialect/host_lists/" + file).value_or(""), kSpaces);
  return *new HostList(names.begin(), names.end());
}

}  // namespace cukiln
