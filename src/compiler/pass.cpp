#include "compiler/pass.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>

#include "compiler/probe.hpp"
#include "model/virtual_path.hpp"
#include "source/options.hpp"
#include "util/digest.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// A kernel's own name comes first, then its notes.
constexpr std::size_t kExpressionsPerKernel = 1 + std::tuple_size_v<SignatureNotes>;

// It includes the user's own pre-includes, from the folder of the source so that they are found as its includes are.
constexpr std::string_view kPreludePath = "/<source>/__cukiln_prelude.cuh";

std::string subject_of(const CompileRequest& request) {
  const std::vector<std::string>& kernels = request.contents.kernels;
  return kernels.empty() ? request.program.name
                         : fmt::format("{} from {}", list_text(kernels, 3), request.program.name);
}

std::string supported_text(const CompileRequest& request, const CompilerRecord& compiler) {
  std::vector<std::string> names;
  for (const std::uint32_t sm : compiler.archs) names.push_back(arch_name({sm}));
  const std::uint32_t sm = request.destination.target.sm;
  const bool is_old = compiler.archs.empty() || sm < compiler.archs.front();
  return fmt::format("NVRTC {} at {} cannot build for sm_{}; it has {}. For {} one, {}", version_text(compiler.version),
                     request.toolchain.library.native(), sm, list_text(names), is_old ? "an older" : "a newer",
                     install_advice(is_old ? 12 : 13));
}

Target resolve_target(const CompileRequest& request, const CompilerRecord& compiler) {
  const Destination& destination = request.destination;
  if (!destination.is_device()) {
    if (!has(compiler.archs, destination.target.sm)) throw ToolchainError(supported_text(request, compiler));
    return destination.target;
  }
  const auto target = choose_target(destination.target.sm, compiler.archs);
  if (!target) throw ToolchainError(supported_text(request, compiler));
  if (!driver_loads(destination.driver_version, compiler.version, target->output)) {
    throw ToolchainError(fmt::format(
        "NVRTC {} at {} makes {} for sm_{} that this driver, for CUDA {}, cannot load; update the driver, or {}",
        version_text(compiler.version), request.toolchain.library.native(),
        target->output == Output::ptx ? "PTX" : "a cubin", destination.target.sm,
        version_text(destination.driver_version), install_advice(destination.driver_version / 1000)));
  }
  return *target;
}

}  // namespace

KernelRecord Pass::kernel(std::size_t index) const {
  const auto lowered = std::span(outcome.lowered).subspan(index * kExpressionsPerKernel);
  return {
      questions.kernels[index], lowered[0], read_signature(lowered.subspan<1, 3>(), questions.member_names), {}, {}};
}

ConstantRecord Pass::constant(std::size_t index) const {
  return read_constant(questions.constants[index],
                       outcome.lowered[(questions.kernels.size() * kExpressionsPerKernel) + index]);
}

Runner::Runner(const CompileRequest& request)
    : request_(request),
      worker_(request.toolchain, request.limits, subject_of(request)),
      target_(resolve_target(request, worker_.compiler())) {}

Pass Runner::run(Questions questions) {
  Outcome outcome = worker_.run(make_job(questions), [&](const std::string& path) { return fetch(path, questions); });
  Log log(outcome.log);
  return {std::move(questions), std::move(outcome), std::move(log)};
}

Job Runner::make_job(const Questions& questions) const {
  Job job;
  job.path = request_.snapshot.main_path();
  job.source = request_.snapshot.tree().source->text;
  job.output = target_.output;
  job.roots = request_.snapshot.roots();
  for (std::size_t i = 0; i < request_.toolchain.include_dirs.size(); ++i) job.roots.push_back(toolchain_root(i));

  job.options = {"--gpu-architecture=" + arch_spelling(target_), fmt::format("{}{}", kPreInclude, kPreludePath)};
  for (const std::string& root : job.roots) job.options.push_back("-I" + root);
  job.roots.emplace_back(kSourceRoot);
  std::ranges::copy_if(request_.program.options, std::back_inserter(job.options), [](const std::string& flag) {
    return !flag.starts_with(kPreInclude) && !flag.starts_with("-I");
  });
  const auto add_default = [&](const std::string& flag, std::string_view unless) {
    if (std::ranges::none_of(job.options, [&](const std::string& other) { return other.starts_with(unless); })) {
      job.options.push_back(flag);
    }
  };
  if (target_.output == Output::cubin) add_default("--ptxas-options=-v", "--ptxas-options=-v");
  if (target_.output == Output::ltoir) add_default("--dlink-time-opt", "--dlink-time-opt");
  if (compiler().version >= 12090) {
    // NVRTC's own cache would initialise CUDA. The seed fixes the names that anonymous namespaces get.
    job.options.emplace_back("--no-cache");
    add_default("--frandom-seed=" + digest(encode(request_.program)), "--frandom-seed");
  }

  for (const std::string& kernel : questions.kernels) {
    job.expressions.push_back(kernel);
    std::ranges::copy(signature_expressions(kernel), std::back_inserter(job.expressions));
  }
  std::ranges::transform(questions.constants, std::back_inserter(job.expressions), constant_expression);
  return job;
}

FileReply Runner::fetch(const std::string& path, const Questions& questions) {
  if (path == kProbePath) return {path, probe_text(questions.member_names)};
  if (path == kPreludePath) {
    std::string text = fmt::format("#include \"{}\"\n", kProbePath);
    for (const std::string& name : pre_includes(request_.program.options))
      text += fmt::format("#include \"{}\"\n", name);
    return {path, text};
  }
  const Pinned pinned = request_.snapshot.read(path, request_.toolchain.include_dirs);
  inputs_[path] = pinned.file;
  return pinned.file ? FileReply{pinned.identity, pinned.file->text} : FileReply{};
}

}  // namespace cukiln
