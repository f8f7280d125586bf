#include "model/request.hpp"

#include <algorithm>

namespace cukiln {
namespace {

void merge_sorted(std::vector<std::string>& items, const std::vector<std::string>& more) {
  items.insert(items.end(), more.begin(), more.end());
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace

void Contents::merge(const Contents& other) {
  merge_sorted(kernels, other.kernels);
  merge_sorted(constants, other.constants);
}

Compiler compiler_from_name(std::string_view name) {
  if (const auto compiler = enum_from_name<Compiler>(name)) return *compiler;
  throw ArgumentError("`" + std::string(name) + "` is no compiler; use nvrtc or nvcc");
}

std::string logical_name(const std::string& name) {
  return name.find('.', name.rfind('/') + 1) == std::string::npos ? name + ".cu" : name;
}

bool is_plain_name(std::string_view expression) { return expression.find_first_of("<(") == std::string_view::npos; }

}  // namespace cukiln
