// Calls NVRTC through `dlsym`, with a `FileView` in place so that it reads nothing from disk.
#include "worker/program/nvrtc.hpp"

#include <nvrtc.h>

#include <utility>

#include "util/shared_library.hpp"
#include "worker/program/ballast.hpp"
#include "worker/program/captured_output.hpp"
#include "worker/program/file_view.hpp"

#define NVRTC(name) find_function<ToolchainError, decltype(name)>(handle_, #name)

namespace cukiln {
namespace {

// One of a program's outputs, through the pair of functions that NVRTC has for it; empty if there is none.
std::string read_output(nvrtcProgram program, decltype(&nvrtcGetPTXSize) get_size, decltype(&nvrtcGetPTX) get) {
  std::size_t size = 0;
  if (get_size(program, &size) != NVRTC_SUCCESS || size == 0) return {};
  std::string bytes(size, '\0');
  return get(program, bytes.data()) == NVRTC_SUCCESS ? bytes : "";
}

// NVRTC ends a text with a NUL, and a log may hold several.
std::string without_terminator(std::string text) {
  std::erase(text, '\0');
  return text;
}

}  // namespace

Nvrtc::Nvrtc(const std::string& library, const std::string& builtins) {
  void* set_heap_size = nullptr;
  const bool has_fixed_address = load_at_fixed_address([&] {
    // NVRTC opens its builtins by name, and so gets the ones that are loaded already.
    open_library<ToolchainError>(builtins);
    handle_ = open_library<ToolchainError>(library);
    // Precompiled headers came with NVRTC 12.8.
    return set_heap_size = ::dlsym(handle_, "nvrtcSetPCHHeapSize");
  });
  if (has_fixed_address &&
      reinterpret_cast<nvrtcResult (*)(std::size_t)>(set_heap_size)(kPchHeapBytes) == NVRTC_SUCCESS)
    pch_layout_ = reinterpret_cast<std::uintptr_t>(set_heap_size);
}

std::vector<std::uint32_t> Nvrtc::supported_archs() const {
  int count = 0;
  NVRTC(nvrtcGetNumSupportedArchs)(&count);
  std::vector<int> archs(static_cast<std::size_t>(count));
  NVRTC(nvrtcGetSupportedArchs)(archs.data());
  return {archs.begin(), archs.end()};
}

BuildResult Nvrtc::compile(CompileJob job, const FetchFile& fetch) {
  if (job.pch.action == PchAction::none) {
    const FileView view(job.input, fetch, nullptr);
    return run(job);
  }
  const bool is_use = job.pch.action == PchAction::use;
  // Most images are used once, after an edit. One that is used again is likely to be used often.
  if (is_use && job.pch.packed.empty()) image_.unpack();
  if (!job.pch.packed.empty()) image_.set_packed(std::exchange(job.pch.packed, {}));
  if (pch_layout_ == 0 || (is_use && image_.size() == 0)) return {.error = "the precompiled header is unusable"};
  job.input.options.push_back((is_use ? "--use-pch=" : "--create-pch=") + job.pch.path);
  // Templates must be instantiated where they would be without it, which is after all of the source.
  job.input.options.emplace_back("--instantiate-templates-in-pch=false");

  PchFiles pch(job.pch, image_);
  const FileView view(job.input, fetch, &pch);
  BuildResult result = run(job);
  result.pch = pch.finish();
  return result;
}

BuildResult Nvrtc::run(const CompileJob& job) const {
  const NvrtcInput& input = job.input;
  nvrtcProgram program = nullptr;
  nvrtcResult status =
      NVRTC(nvrtcCreateProgram)(&program, input.source.c_str(), input.path.c_str(), 0, nullptr, nullptr);
  for (const std::string& expression : job.name_expressions) {
    if (status == NVRTC_SUCCESS) status = NVRTC(nvrtcAddNameExpression)(program, expression.c_str());
  }
  const KeptNames kept = kept_names_of(job);
  BallastRemover ballast_remover(handle_, program, kept);
  std::vector<const char*> options;
  options.reserve(input.options.size());
  for (const std::string& option : input.options) options.push_back(option.c_str());
  if (status == NVRTC_SUCCESS)
    status = NVRTC(nvrtcCompileProgram)(program, static_cast<int>(options.size()), options.data());

  BuildResult result;
  for (const std::string& expression : job.name_expressions) {
    const char* lowered = nullptr;
    if (status == NVRTC_SUCCESS) status = NVRTC(nvrtcGetLoweredName)(program, expression.c_str(), &lowered);
    if (status == NVRTC_SUCCESS) result.lowered_names.emplace_back(lowered);
  }
  result.log = without_terminator(read_output(program, NVRTC(nvrtcGetProgramLogSize), NVRTC(nvrtcGetProgramLog)));
  if (status != NVRTC_SUCCESS) {
    result.error = NVRTC(nvrtcGetErrorString)(status);
  } else if (job.output == Output::ltoir) {
    result.binary = read_output(program, NVRTC(nvrtcGetLTOIRSize), NVRTC(nvrtcGetLTOIR));
  } else {
    result.ptx = without_terminator(read_output(program, NVRTC(nvrtcGetPTXSize), NVRTC(nvrtcGetPTX)));
    result.ptx = without_ballast(result.ptx, kept);
    result.binary =
        job.output == Output::ptx ? result.ptx : read_output(program, NVRTC(nvrtcGetCUBINSize), NVRTC(nvrtcGetCUBIN));
  }
  NVRTC(nvrtcDestroyProgram)(&program);
  return result;
}

PreprocessResult Nvrtc::preprocess(PreprocessJob job, const FetchFile& fetch) const {
  // NVRTC has no documented way to preprocess, but its front end prints the result when it is given this.
  job.input.options.emplace_back("-Xcudafe=-E");
  const CapturedOutput output(CapturedOutput::Streams::output);
  const CompileJob compile_job{.input = std::move(job.input)};
  const FileView view(compile_job.input, fetch, nullptr);
  BuildResult result = run(compile_job);
  return {.error = std::move(result.error), .log = std::move(result.log), .text = output.text()};
}

}  // namespace cukiln
