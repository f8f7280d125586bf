// The few rules that belong to the parts of a request themselves.
#include "model/request.hpp"

#include <algorithm>

#include "util/text.hpp"

#include "util/embedded.hpp"

namespace cukiln {
namespace {

void merge_sorted(std::vector<std::string>& items, const std::vector<std::string>& more) {
  items.insert(items.end(), more.begin(), more.end());
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace

void SymbolSet::merge(const SymbolSet& other) {
  merge_sorted(kernels, other.kernels);
  merge_sorted(constants, other.constants);
}

std::optional<Target> Destination::target_for(std::uint32_t compiler_version,
                                              std::span<const std::uint32_t> supported) const {
  if (is_device()) return choose_target(target.sm, supported);
  const bool is_supported = has(supported, target.sm);
  const bool is_usable = is_supported && driver_loads(driver_version, compiler_version, target.output);
  if (choice == TargetChoice::flag_list && !is_usable) return choose_target(device_sm, supported);
  return is_supported ? std::optional(target) : std::nullopt;
}

Compiler compiler_from_name(std::string_view name) {
  if (const auto compiler = enum_from_name<Compiler>(name)) return *compiler;
  throw ArgumentError("`" + std::string(name) + "` is not a compiler; use nvrtc or nvcc");
}

bool is_of_other_release(const ProgramKey& stored, const ProgramKey& ours) {
  if (stored.name != ours.name || !ours.name.starts_with(kShippedProgramPrefix)) return false;
  return stored.source != ours.source || stored.headers != ours.headers;
}

std::string logical_name(const std::string& name) {
  return name.find('.', name.rfind('/') + 1) == std::string::npos ? name + ".cu" : name;
}

bool is_plain_name(std::string_view expression) { return expression.find_first_of("<(") == std::string_view::npos; }

}  // namespace cukiln
