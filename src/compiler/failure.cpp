// A compile fails either in the source or in a name that the caller asked for. An error in the source is shown with its
// line, and with advice if its cause is a known one. For a name, the source is compiled once more with no names, so
// that the error can list the kernels that it does have.
#include "compiler/failure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cukiln/error.hpp>
#include <set>

#include "dialect/host_libraries.hpp"
#include "dialect/stand_ins.hpp"
#include "source/expression.hpp"
#include "source/host_flags.hpp"
#include "source/torch_release.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Place = Diagnostic::Place;

// The types that a user may name without knowing that they need a header.
struct TypeHeader {
  std::string_view type_prefix;
  std::string_view header;
};

constexpr auto kTypeHeaders = std::to_array<TypeHeader>({{"__half", "cuda_fp16.h"},
                                                         {"__nv_bfloat16", "cuda_bf16.h"},
                                                         {"__nv_fp8", "cuda_fp8.h"},
                                                         {"uint8_t", "stdint.h"},
                                                         {"uint16_t", "stdint.h"},
                                                         {"uint32_t", "stdint.h"},
                                                         {"uint64_t", "stdint.h"},
                                                         {"uintptr_t", "stdint.h"}});

std::string header_advice(const Log& log) {
  for (const Diagnostic& error : log.diagnostics) {
    if (error.cause != Cause::undefined_name && error.cause != Cause::incomplete_type) continue;
    for (const auto& [type_prefix, header] : kTypeHeaders) {
      if (error.subject().starts_with(type_prefix)) return fmt::format("; the source must `#include <{}>`", header);
    }
  }
  return {};
}

std::string source_advice(const Log& log) {
  const auto is_about_half_operators = [](const Diagnostic& error) {
    const bool is_clash = error.cause == Cause::redeclaration || error.cause == Cause::ambiguous_overload;
    return error.is_error && is_clash && contains(error.message, "operator");
  };
  if (std::ranges::any_of(log.diagnostics, is_about_half_operators) && log.mentions_half_type()) {
    return "; a file that has its own operators on halves needs the flags of torch's builder, such as "
           "-D__CUDA_NO_HALF_OPERATORS__";
  }
  if (log.find_error(Cause::unresolved_function) == nullptr) return header_advice(log);
  return "; device code calls a function that is the host's, or that is in a program which it is not linked with";
}

// Names the package, if an undefined name could be from a library of CUDA's whose header is not installed.
std::string package_advice(const Translation& translation, const Log& log) {
  const Toolchain& toolchain = translation.compilation.request().toolchain;
  for (const Diagnostic& error : log.diagnostics) {
    const CudaHostLibrary* library =
        error.cause == Cause::undefined_name ? cuda_host_library_declaring(error.subject()) : nullptr;
    if (library == nullptr) continue;
    const auto has_header = [&](const fs::path& dir) { return fs::exists(dir / library->main_header()); };
    if (std::ranges::any_of(toolchain.include_dirs, has_header)) continue;
    return fmt::format("; `{}` may be from {}, which is in the package {}{} and is not installed beside NVRTC",
                       error.subject(), library->main_header(), library->package,
                       toolchain.version < 13000 ? "-cu12" : library->suffix_for_13);
  }
  return {};
}

std::string expression_advice(const Log& log) {
  if (log.find_error(Cause::ambiguous_overload) == nullptr) return header_advice(log);
  return "; name an overload with a cast, `static_cast<void (*)(float*)>(&kernel)`";
}

// Adds the user's line to a message that quotes none. NVRTC 12.0 never does, and the device view's quotes are removed.
std::string with_source_line(const Diagnostic& diagnostic, const CompileRequest& request, const Unit& unit) {
  if (diagnostic.line == 0 || diagnostic.has_quote()) return with_symbols_demangled(diagnostic.text);
  const SourcePtr file = read_with_stand_ins(unit.snapshot, diagnostic.path, request.toolchain.include_dirs).file;
  if (!file) return diagnostic.text;
  std::string text = diagnostic.text;
  return text.insert(text.find('\n') + 1, fmt::format("  {}\n", line_of(file->text, diagnostic.line)));
}

[[noreturn]] void throw_source_error(const Translation& translation, const CompilerRun& run) {
  const Toolchain& toolchain = translation.compilation.request().toolchain;
  const Unit& unit = translation.unit;
  // A header's warnings may run to pages.
  Log errors_first = run.log;
  std::ranges::stable_partition(errors_first.diagnostics, &Diagnostic::is_error);
  std::string log = source_log(translation, errors_first);
  if (!run.log.has_error_in(Place::source)) log += run.log.about(Place::probe) + run.log.about(Place::expression);
  log = trim(unit.snapshot.display(log, toolchain.include_dirs));

  if (const Diagnostic* missing = run.log.find_error(Cause::missing_header)) {
    const std::string advice = toolchain.advice_for(missing->subject());
    if (!advice.empty()) throw ToolchainError(fmt::format("cannot compile {}: {}\n{}", unit.key.name, advice, log));
  }
  throw CompileError(fmt::format("{} does not compile for {}{}:", unit.key.name, arch_name(unit.target),
                                 source_advice(run.log) + package_advice(translation, run.log)),
                     log.empty() ? run.result.error : log);
}

// The names of the source's kernels, sorted, given a run with no queries. Only the scan can show templates, and the PTX
// shows the others, unless the output is LTO-IR and there is no PTX.
std::vector<std::string> kernels_in(const Translation& translation, const CompilerRun& listing) {
  std::vector<std::string> kernels = translation.frontend->scan().all_kernels();
  const auto is_plain = [](const std::string& name) { return !name.ends_with('>'); };
  if (!listing.result.ptx.empty()) std::erase_if(kernels, is_plain);
  for (const auto& [name, parameters] : listing.unasked_plain_kernels()) {
    if (!has(kernels, name)) kernels.push_back(name);
  }
  std::ranges::sort(kernels);
  return kernels;
}

std::string_view without_template_arguments(std::string_view name) { return name.substr(0, name.find('<')); }

bool is_cast(std::string_view expression) {
  return expression.starts_with("static_cast<") || expression.starts_with('(');
}

[[noreturn]] void throw_name_error(const Translation& translation, const std::vector<std::string>& kernels) {
  const CompileRequest& request = translation.compilation.request();
  const std::string log = translation.run.log.expression_errors();
  const std::string inventory = kernels.empty() ? "It has no kernels" : "It has: " + list_text(kernels);
  std::vector<std::string_view> known_names;
  for (const std::string& kernel : kernels) known_names.push_back(without_template_arguments(kernel));

  for (const std::string& wanted : request.symbol_set.kernels) {
    const std::string_view name = without_template_arguments(wanted);
    if (has(known_names, name) || is_cast(wanted)) continue;
    const std::string hint = suggestion(name, known_names);
    throw CompileError(
        fmt::format("{} has no kernel `{}`{} {}", request.program.name, wanted, hint.empty() ? "." : hint, inventory),
        log);
  }
  const std::string expressions = list_text(expressions_of(request.symbol_set), 3);
  const std::string advice = expression_advice(translation.run.log);
  throw CompileError(fmt::format("{} cannot resolve `{}`{}. {}", request.program.name, expressions, advice, inventory),
                     log);
}

// NVRTC does not repeat a warning about a template for the instances of it. Parsed headers forget which those were, so
// repeats are left out here, with or without them.
class RepeatedWarnings {
 public:
  // Takes the messages in their order.
  bool has(const Diagnostic& diagnostic) {
    if (diagnostic.is_error) return false;
    // The place and the number.
    std::string start = diagnostic.text.substr(0, diagnostic.text.find(diagnostic.message));
    if (diagnostic.origin() != std::pair(diagnostic.path, diagnostic.line)) return outside_instances_.contains(start);
    outside_instances_.insert(std::move(start));
    return false;
  }

 private:
  std::set<std::string> outside_instances_;
};

}  // namespace

std::string source_log(const Translation& translation, const Log& log) {
  std::string text;
  RepeatedWarnings repeats;
  for (const Diagnostic& diagnostic : log.diagnostics) {
    if (diagnostic.place != Place::source || repeats.has(diagnostic)) continue;
    if (!text.empty()) text += '\n';
    text += with_source_line(diagnostic, translation.compilation.request(), translation.unit);
  }
  return text;
}

std::string log_as_shown(const Translation& translation) {
  const std::string log = source_log(translation, translation.run.log);
  const auto& toolchain_dirs = translation.compilation.request().toolchain.include_dirs;
  return std::string(trim(translation.unit.snapshot.display(log, toolchain_dirs)));
}

// The flags on warnings are not in the key, so they become an input wherever they could decide the outcome.
void check_warnings(const Translation& translation) {
  const bool has_warnings = !translation.run.log.about(Place::source).empty();
  const std::string flags = warning_flags_file(translation.unit.snapshot.tree().host_flags);
  if (!has_warnings && trim(flags).empty()) return;
  translation.compilation.read(translation.unit, std::string(kWarningFlagsPath));
  if (!has_warnings || !has(split(flags, "\n"), kAllWarningsAreErrors)) return;
  const Unit& unit = translation.unit;
  throw CompileError(fmt::format("{} has warnings for {}, which `-Werror all-warnings` makes errors:", unit.key.name,
                                 arch_name(unit.target)),
                     log_as_shown(translation));
}

void check_torch_release(const Translation& translation) {
  const BuildResult& result = translation.run.result;
  if (!contains(result.ptx, kUnknownTorchRelease) && !contains(result.log, kUnknownTorchRelease)) return;
  throw CompileError(fmt::format(
      "{} has device code whose results differ between releases of torch, and no torch is installed; name one with an "
      "option such as `{}2.11`, or give torch's include folder",
      translation.unit.key.name, kTorchReleaseFlag));
}

void throw_failure(const Translation& translation) {
  check_torch_release(translation);
  const Log& log = translation.run.log;
  const bool blames_only_names = log.has_error_in(Place::expression) && !log.has_error_in(Place::source);
  if (!blames_only_names) throw_source_error(translation, translation.run);
  const CompilerRun listing = translation.ask({}, "to list the kernels, because a name that was asked for failed");
  if (!listing.succeeded()) throw_source_error(translation, listing);
  throw_name_error(translation, kernels_in(translation, listing));
}

}  // namespace cukiln
