// `cukiln warm`, which builds manifests and recordings into the caches.
#include "build.hpp"
#include "bundle/trust.hpp"
#include "extension/deployed.hpp"
#include "util/log.hpp"

namespace cukiln::tool {

int warm(const Arguments& arguments) {
  const auto configuration = Configuration::current();
  if (requires_signatures())
    throw UsageError("`warm` fills caches, which CUKILN_TRUST turns off; make a signed bundle");
  if (configuration->disk() == nullptr && !configuration->settings().remote)
    log_line("there is no disk cache or remote cache, so nothing will be kept");
  const BuildResult result = build_plans(arguments, Purpose::warm);
  for (const auto& [key, choice] : result.contents.tunings) configuration->publish_tuning(key, choice);
  for (const ExtensionLibraryPtr& library : result.contents.libraries) keep_in_cache(*library);
  return result.has_failed ? 1 : 0;
}

}  // namespace cukiln::tool
