// The lists in host_lists/, of names that nvcc's host libraries have and that the stand-ins lack.
#pragma once

#include <string_view>
#include <unordered_set>
#include <vector>

#include "util/embedded.hpp"
#include "util/text.hpp"

namespace cukiln {

using HostList = std::unordered_set<std::string_view>;

/// The words of a file of that folder.
inline std::vector<std::string_view> entries_of_host_list(const std::string& file) {
  std::vector<std::string_view> entries = split(embedded_file("src/dialect/host_lists/" + file).value_or(""), kSpaces);
  std::erase(entries, "");
  return entries;
}

/// The result is never destroyed, since other threads may compile during exit.
inline const HostList& read_host_list(const std::string& file) {
  const std::vector<std::string_view> names = entries_of_host_list(file);
  return *new HostList(names.begin(), names.end());
}

}  // namespace cukiln
