#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>

#include "driver/peek.hpp"
#include "runtime/resolve.hpp"
#include "util/text.hpp"

namespace cukiln {

Destination destination_for(const ProgramState& program, const Device& device) {
  if (program.targets.empty()) return {native_target(device.sm), device.driver_version};
  if (const auto best = best_target(program.targets, device.sm)) return {*best};
  std::vector<std::string> names;
  std::ranges::transform(program.targets, std::back_inserter(names), arch_spelling);
  throw LaunchError(fmt::format("{} is built only for {}, and the {} is sm_{}", program.name, list_text(names),
                                device.name, device.sm));
}

Destination destination_for(const ProgramState& program, std::string_view arch, Output output) {
  if (!arch.empty() && arch != "native") return {parse_target(arch, output)};
  Destination destination = destination_for(program, peek_at_current_device());
  if (output == Output::cubin) return destination;
  destination.target.output = output;
  return {destination.target};
}

}  // namespace cukiln
