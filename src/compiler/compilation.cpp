// Starting a compile finds out which compiler it has, and from that the target, or says why there can be none. From
// then on, each file that a compiler looks for is read here, and so becomes an input of the entry.
#include "compiler/compilation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>

#include "compiler/diagnostics.hpp"
#include "dialect/stand_ins.hpp"
#include "model/virtual_path.hpp"
#include "util/log.hpp"
#include "util/scratch_dir.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

std::string subject_of(const CompileRequest& request) {
  const std::vector<std::string>& kernels = request.symbol_set.kernels;
  return kernels.empty() ? request.program.name
                         : fmt::format("{} from {}", list_text(kernels, 3), request.program.name);
}

std::string compiler_text(const CompileRequest& request, const CompilerRecord& compiler) {
  return fmt::format("{} {} at {}", request.program.compiler == Compiler::nvcc ? "nvcc" : "NVRTC",
                     version_text(compiler.version), request.toolchain.library.native());
}

std::string unsupported_target_text(const CompileRequest& request, const CompilerRecord& compiler) {
  std::vector<std::string> names;
  for (const std::uint32_t sm : compiler.archs) names.push_back(arch_name({sm}));
  const std::uint32_t sm = request.destination.target.sm;
  const bool is_old = compiler.archs.empty() || sm < compiler.archs.front();
  return fmt::format("{} cannot build for sm_{}; it has {}. For {} NVRTC, {}", compiler_text(request, compiler), sm,
                     list_text(names), is_old ? "an older" : "a newer", install_advice(is_old ? 12 : 13));
}

std::string unloadable_code_text(const CompileRequest& request, const CompilerRecord& compiler, const Target& target) {
  const std::uint32_t driver = request.destination.driver_version;
  const bool is_same_major = compiler.version / 1000 == driver / 1000;
  const std::string advice = is_same_major ? fmt::format("use a compiler of CUDA {} or older", version_text(driver))
                                           : install_advice(driver / 1000);
  return fmt::format("{} makes {} for {} that this driver, for CUDA {}, cannot load; update the driver, or {}",
                     compiler_text(request, compiler), target.output == Output::ptx ? "PTX" : "a cubin",
                     arch_name(target), version_text(driver), advice);
}

Target resolve_target(const CompileRequest& request, const CompilerRecord& compiler) {
  const Destination& destination = request.destination;
  const auto target = destination.target_for(compiler.version, compiler.archs);
  if (!target) throw ToolchainError(unsupported_target_text(request, compiler));
  const std::uint32_t driver = destination.driver_version;
  if (driver != 0 && !driver_loads(driver, compiler.version, target->output))
    throw ToolchainError(unloadable_code_text(request, compiler, *target));
  log_substitute_target(destination, *target, compiler);
  return *target;
}

// The first error of a failed run's log; if that has none, the first line of how the run ended.
std::string first_error(const std::string& ending, const Log& log) {
  const auto first = std::ranges::find_if(log.diagnostics, &Diagnostic::is_error);
  const bool has_message = first != log.diagnostics.end() && !first->message.empty();
  return has_message ? first->message : ending.substr(0, ending.find('\n'));
}

// From "Cuda compilation tools, release 13.0, V13.0.88".
std::optional<std::uint32_t> nvcc_version_in(std::string_view banner) {
  constexpr std::string_view kMark = "release ";
  const std::size_t mark = banner.find(kMark);
  if (mark == std::string_view::npos) return std::nullopt;
  const std::vector<std::string_view> numbers = split(banner.substr(mark + kMark.size()), ".,");
  if (numbers.size() < 2) return std::nullopt;
  return cuda_version(numbers[0], numbers[1]);
}

}  // namespace

void log_substitute_target(const Destination& destination, const Target& target, const CompilerRecord& compiler) {
  const std::uint32_t sm = destination.is_device() ? destination.target.sm : destination.device_sm;
  if (destination.is_device() && target.output == Output::ptx && !has(compiler.archs, sm)) {
    log_once(
        fmt::format("PTX for sm_{}", sm),
        fmt::format("the compiler of CUDA {} does not know sm_{}, so kernels are built as {} PTX. The driver "
                    "compiles that as it loads them, and they lack this GPU's newer features. For a newer NVRTC, {}",
                    version_text(compiler.version), sm, arch_spelling(target), install_advice(13)));
  }
  if (destination.device_sm != 0 && target != destination.target) {
    const std::string message = fmt::format(
        "using {} in place of {}, which a program's options name for this GPU, but which the compiler, the "
        "driver or the bundle lacks",
        arch_spelling(target), arch_spelling(destination.target));
    log_once(message, message);
  }
}

Compilation::Compilation(const CompileRequest& request)
    : request_(request),
      worker_(request.toolchain, request.limits, subject_of(request)),
      compiler_(request.program.compiler == Compiler::nvcc ? ask_nvcc() : worker_.compiler()),
      target_(resolve_target(request, compiler_)),
      user_files_{request.snapshot.tree().source} {
  if (request.places != nullptr) add_input(std::string(kPlacesPath), request.places->digest());
  // A source that includes its own name may get itself or another file. The key is the same either way, so an input
  // tells the two apart.
  const std::string& main_path = request.snapshot.main_path();
  if (request.snapshot.named_paths().contains(main_path)) add_input(main_path, request.program.source);
}

CompilerRecord Compilation::ask_nvcc() {
  const std::string nvcc = request_.toolchain.library;
  // Even to answer a question, nvcc makes a temporary file in its working directory.
  const ScratchDir scratch;
  const CommandResult about = run(CommandJob{.words = {nvcc, "--version"}, .directory = scratch.path()},
                                  {.tool = "nvcc", .subject = request_.program.name, .reason = "to learn its version"});
  const auto version = nvcc_version_in(about.log);
  if (!version)
    throw ToolchainError(fmt::format("{} does not answer as nvcc does: {} {}", nvcc, about.error, trim(about.log)));
  CompilerRecord record{.version = *version, .build_id = request_.toolchain.build_id};
  const CommandResult listed =
      run(CommandJob{.words = {nvcc, "--list-gpu-code"}, .directory = scratch.path()},
          {.tool = "nvcc", .subject = request_.program.name, .reason = "to learn its architectures"});
  for (const std::string_view word : split(listed.log, kSpaces)) {
    if (const auto target = target_from_name(fmt::format("{}.cubin", word))) record.archs.push_back(target->sm);
  }
  std::ranges::sort(record.archs);
  return record;
}

void Compilation::log_run(const RunLabel& label, std::chrono::steady_clock::time_point start, const std::string& error,
                          const std::string& log) const {
  if (!request_.logs_runs) return;
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  std::string line =
      fmt::format("{} ran on {} in {:.1f} ms, {}", label.tool, label.subject, time.count(), label.reason);
  const std::vector<std::string>& kernels = request_.symbol_set.kernels;
  if (!kernels.empty()) line += fmt::format(" (for {})", list_text(kernels, 3));
  if (!error.empty()) line += "; it failed: " + first_error(error, Log(log));
  log_line(line);
}

void Compilation::log_reuse(const RunLabel& label) const {
  if (request_.logs_runs)
    log_line(fmt::format("{} need not run on {}, whose code it has compiled before", label.tool, label.subject));
}

void Compilation::start_side_task(std::function<void()> work) { side_tasks_.emplace_back(std::move(work)); }

void Compilation::finish_side_tasks() {
  for (; !side_tasks_.empty(); side_tasks_.pop_front()) {
    try {
      side_tasks_.front().finish();
    } catch (const CancelledError&) {
      throw;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): later compiles do without the work.
    }
  }
}

bool Compilation::would_read(const Unit& unit, const std::map<std::string, std::string>& inputs) const {
  const auto holds = [&](const std::pair<const std::string, std::string>& input) {
    if (inputs_.contains(input.first)) return true;
    const SourcePtr file = read_with_stand_ins(unit.snapshot, input.first, request_.toolchain.include_dirs).file;
    return input.second == (file ? file->digest : "");
  };
  try {
    return std::ranges::includes(inputs, inputs_) && std::ranges::all_of(inputs, holds);
  } catch (const CompileError&) {
    return false;
  }
}

void Compilation::check_memory(const std::string& error, const std::string& log) {
  if (error.empty()) return;
  if (error == "NVRTC_ERROR_OUT_OF_MEMORY" || Log(log).find_error(Cause::out_of_memory) != nullptr)
    worker_.fail_for_lack_of_memory();
}

Pinned Compilation::read(const Unit& unit, const std::string& path) {
  // For debug info the compiler opens each file again, by the name that it was shown. That is not a new input.
  if (const auto shown = shown_paths_.find(path); shown != shown_paths_.end())
    return shown->second.first->read(shown->second.second, request_.toolchain.include_dirs);
  Pinned pinned = read_with_stand_ins(unit.snapshot, path, request_.toolchain.include_dirs);
  const std::string input_path = is_user_path(path) ? unit.input_prefix + path : path;
  const bool is_new = inputs_.try_emplace(input_path, pinned.file ? pinned.file->digest : "").second;
  if (is_new && pinned.file && is_user_path(path)) user_files_.push_back(pinned.file);
  return pinned;
}

std::string Compilation::shown_path(const Unit& unit, const std::string& path) {
  std::string shown = request_.places == nullptr ? path : request_.places->real_path(unit.snapshot, path);
  if (shown != path) shown_paths_.try_emplace(shown, &unit.snapshot, path);
  return shown;
}

}  // namespace cukiln
