// Whether a shipped operator can run. It needs the toolchain, which the operators themselves know nothing of.
#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <cukiln/ops.hpp>

#include "bundle/reader.hpp"
#include "compiler/compile.hpp"
#include "ops/catalogue.hpp"
#include "runtime/resolve.hpp"
#include "runtime/settings.hpp"
#include "util/text.hpp"

namespace cukiln::ops {
namespace {

bool is_bundled(const Settings& settings, const std::string& program, std::uint32_t sm) {
  return std::ranges::any_of(settings.bundles, [&](const fs::path& path) {
    if (fs::is_directory(path)) return false;
    BundleReader bundle(path);
    const auto fits = [&](const std::string& module) { return fitness(bundle.describe(module)->target, sm) > 0; };
    return std::ranges::any_of(bundle.programs_named(program),
                               [&](const auto& modules) { return std::ranges::any_of(modules.second, fits); });
  });
}

std::string obstacle(const Needs& needs, std::string_view arch) {
  const Program probe("__global__ void probe() {}");
  const Destination destination = destination_for(probe.state(), arch, Output::cubin);
  const std::uint32_t sm = destination.target.sm;
  if (sm < needs.sm) return fmt::format("it needs sm_{} or later, not sm_{}", needs.sm, sm);
  const auto settings = current_settings();
  if (is_bundled(*settings, needs.program, sm)) return {};
  if (settings->on_miss == OnMiss::never) return "no bundle has it, and CUKILN_COMPILE is never";
  const std::vector<Toolchain> toolchains = find_toolchains(toolchain_search(*settings));
  const Toolchain* toolchain = choose_toolchain(toolchains, destination);
  if (toolchain == nullptr)
    return "no bundle has it, and there is no NVRTC for it; " + install_advice(sm < 75 ? 12 : 13);
  if (std::string advice = toolchain->advice_for("cuda_fp16.h"); !advice.empty()) return advice;
  compile({probe.state().key, probe.state().snapshot, *toolchain, destination, {}, settings->limits});
  return {};
}

}  // namespace

Compatibility is_compatible(const std::string& name, std::string_view arch) {
  const Needs needs = needs_of(name);
  if (needs.program.empty()) return {};
  try {
    return {obstacle(needs, arch)};
  } catch (const ArgumentError&) {
    throw;
  } catch (const Error& error) {
    return {error.what()};
  }
}

}  // namespace cukiln::ops
