// Lists the folders that g++ searches without being told to.
#include "source/host_folders.hpp"

#include <algorithm>
#include <cstdlib>

namespace cukiln {

bool matches_any(std::string_view patterns, std::string_view name) {
  // Every header of a program is tested, so this allocates nothing.
  while (!patterns.empty()) {
    const std::string_view pattern = patterns.substr(0, patterns.find(' '));
    if (pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern) return true;
    patterns.remove_prefix(std::min(pattern.size() + 1, patterns.size()));
  }
  return false;
}

std::vector<fs::path> cpath_folders() {
  std::vector<fs::path> folders;
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
    const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): cukiln never sets a variable.
    std::string_view rest = value == nullptr ? "" : value;
    bool has_more = !rest.empty();
    while (has_more) {
      const std::size_t colon = rest.find(':');
      const std::string_view folder = rest.substr(0, colon);
      // An empty item stands for the working directory.
      folders.push_back(fs::absolute(folder.empty() ? "." : folder));
      has_more = colon != std::string_view::npos;
      if (has_more) rest.remove_prefix(colon + 1);
    }
  }
  // g++ searches one of the system's folders in its usual place, whoever else names it.
  std::erase_if(folders, [](const fs::path& folder) {
    return std::ranges::any_of(system_folders(),
                               [&](const fs::path& system) { return (folder / "").lexically_normal() == system / ""; });
  });
  return folders;
}

std::vector<fs::path> system_folders() {
#ifdef __aarch64__
  return {"/usr/local/include", "/usr/include/aarch64-linux-gnu", "/usr/include"};
#else
  return {"/usr/local/include", "/usr/include/x86_64-linux-gnu", "/usr/include"};
#endif
}

}  // namespace cukiln
