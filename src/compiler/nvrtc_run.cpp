// A run is first looked for among the stored outputs of earlier ones, and otherwise goes to header_reuse.cpp.
#include "compiler/nvrtc_run.hpp"

#include "compiler/header_reuse.hpp"
#include "compiler/stored_output.hpp"

namespace cukiln {
namespace {

// A small source with no host code takes one quick run, and storing its output would cost more than it saves.
bool is_worth_keeping(const NvrtcRun& run, const BuildResult& result) {
  constexpr std::size_t kLargePtxBytes = std::size_t{32} << 10;
  constexpr std::size_t kLargeHeaderBytes = std::size_t{2} << 20;
  std::size_t header_bytes = 0;
  for (const auto& [path, reply] : run.replies) header_bytes += reply.text.size();
  return run.form == TextForm::preprocessed || result.ptx.size() >= kLargePtxBytes || header_bytes >= kLargeHeaderBytes;
}

BuildResult load_or_compile(Compilation& compilation, const Unit& unit, const NvrtcRun& run, const RunLabel& label,
                            const FetchFile& fetch) {
  const NvrtcInput& input = run.job.input;
  const bool is_view = run.form == TextForm::preprocessed;
  const std::string main_path = is_view ? compilation.shown_path(unit, input.path) : input.path;
  const CodeLayout layout(input.source, run.form, main_path);
  const auto compile = [&](const FetchFile& files) {
    auto split = is_view ? layout.split_after_libraries() : split_after_includes(unit.snapshot, input.source);
    return compile_split(compilation, unit, run.job, std::move(split), label, files);
  };
  if (compilation.request().reuse == nullptr) return compile(fetch);

  const OutputSlot slot(compilation, run.job, layout);
  if (std::optional<BuildResult> stored = slot.load(fetch)) {
    compilation.log_reuse(label);
    return std::move(*stored);
  }
  std::vector<Lookup> lookups;
  BuildResult result = compile(traced(fetch, lookups));
  if (is_worth_keeping(run, result)) slot.store(result, std::move(lookups));
  return result;
}

}  // namespace

BuildResult run_nvrtc(Compilation& compilation, const Unit& unit, TextForm form, CompileJob job, const RunLabel& label,
                      const FetchFile& fetch) {
  const auto run = std::make_shared<NvrtcRun>(NvrtcRun{.form = form, .job = std::move(job)});
  const FetchFile fetch_once = [&](const std::string& path) {
    const auto found = run->replies.find(path);
    return found == run->replies.end() ? run->replies.emplace(path, fetch(path)).first->second : found->second;
  };
  BuildResult result = load_or_compile(compilation, unit, *run, label, fetch_once);
  run->lowered_names = result.lowered_names;
  compilation.set_last_nvrtc_run(run);
  return result;
}

}  // namespace cukiln
