// The logs are those of g++ and clang, with `LC_ALL=C`.
#include "extension/host_log.hpp"

#include "util/text.hpp"

namespace cukiln {
namespace {

// nvcc's front end takes `using Scan = Scan<T>;` in a class, as CUB and CUTLASS have it, and g++ does so only under
// `-fpermissive`. Whatever else that flag lets through is still an error.
bool is_permitted_error(std::string_view line) {
  return line.ends_with("[-fpermissive]") && !contains(line, "changes meaning");
}

}  // namespace

bool has_permitted_error(std::string_view log) { return std::ranges::any_of(split(log, "\n"), is_permitted_error); }

std::string first_error_in(std::string_view log) {
  const std::vector<std::string_view> lines = split(log, "\n");
  const auto error = std::ranges::find_if(
      lines, [](std::string_view line) { return contains(line, "error: ") || is_permitted_error(line); });
  return std::string(error == lines.end() ? trim(log) : *error);
}

}  // namespace cukiln
