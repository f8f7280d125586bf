// NVRTC cannot list its flags, so each is tried on an empty source.
#include "compiler/unlisted_flags.hpp"

#include "compiler/compilation.hpp"
#include "model/virtual_path.hpp"
#include "source/options.hpp"

namespace cukiln {

void check_unlisted_flags(const Toolchain& toolchain, const CompileLimits& limits, std::span<const std::string> flags) {
  for (const std::string& flag : flags) {
    Worker worker(toolchain, limits, "an empty source with " + flag);
    CompileJob job{.input = {.path = std::string(kSourceRoot) + "/empty.cu", .options = {flag}}, .output = Output::ptx};
    if (worker.compiler().version >= kFirstWithSeed) job.input.options.emplace_back("--no-cache");
    const BuildResult result = worker.run(job, [](const std::string& /*path*/) { return FileReply{}; });
    if (result.error == "NVRTC_ERROR_INVALID_OPTION") refuse_unknown_option(flag);
  }
}

}  // namespace cukiln
