// To support another flag, add a row to the table. A flag that is not in it goes to NVRTC as it is, and is refused if
// NVRTC does not know it either.
#include "source/flag_table.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <unordered_map>
#include <vector>

#include "util/text.hpp"

namespace cukiln {
namespace {

using Action = KnownFlag::Action;
using Value = KnownFlag::Value;

constexpr auto kFlags = std::to_array<KnownFlag>({
    {"define-macro D", Value::required, Action::define},
    {"undefine-macro U", Value::required, Action::undefine},
    {"include-path I", Value::required, Action::include},
    {"system-include isystem", Value::required, Action::system_include},
    {"pre-include include", Value::required, Action::pre_include},
    {"std", Value::required, Action::standard},
    {"ptxas-options Xptxas", Value::required, Action::assembler_flags},
    {"compiler-options Xcompiler", Value::required, Action::host_flags},
    {"gpu-architecture arch", Value::required, Action::arch},
    {"gpu-code code", Value::required, Action::code},
    {"generate-code gencode", Value::required, Action::gencode},
    {"relocatable-device-code rdc", Value::required, Action::keep},
    {"maxrregcount", Value::required, Action::register_limit},
    {"Werror warning-as-error", Value::required, Action::warnings_as_errors},
    {"Xcudafe", Value::required, Action::front_end_flags},
    {"optimize O", Value::required, Action::host_macro},
    {"default-stream", Value::required, Action::host_macro},
    {"torch-release", Value::required, Action::torch_release},
    {"ftz", Value::required, Action::keep},
    {"prec-div", Value::required, Action::keep},
    {"prec-sqrt", Value::required, Action::keep},
    {"fmad", Value::required, Action::keep},
    {"dopt", Value::required, Action::keep},
    {"Ofast-compile Ofc", Value::required, Action::keep},
    {"split-compile", Value::required, Action::keep},
    {"jump-table-density jtd", Value::required, Action::keep},
    {"device-stack-protector", Value::required, Action::keep},
    {"builtin-move-forward", Value::required, Action::keep},
    {"builtin-initializer-list", Value::required, Action::keep},
    {"optimization-info opt-info", Value::required, Action::keep},
    {"diag-error", Value::required, Action::keep},
    {"diag-suppress", Value::required, Action::keep},
    {"diag-warn", Value::required, Action::keep},
    {"frandom-seed", Value::required, Action::keep},
    {"use_fast_math use-fast-math", Value::none, Action::keep},
    {"extra-device-vectorization", Value::none, Action::keep},
    {"device-debug G", Value::none, Action::keep},
    {"generate-line-info lineinfo", Value::none, Action::keep},
    {"device-c dc", Value::none, Action::keep},
    {"dlink-time-opt dlto lto", Value::none, Action::keep},
    {"extensible-whole-program ewp", Value::none, Action::keep},
    {"disable-warnings w", Value::none, Action::keep},
    {"restrict", Value::none, Action::keep},
    {"device-as-default-execution-space default-device", Value::none, Action::keep},
    {"device-int128", Value::none, Action::keep},
    {"device-float128", Value::none, Action::keep},
    {"minimal", Value::none, Action::keep},
    // NVRTC would reuse a precompiled header after its source has changed.
    {"pch no-cache", Value::none, Action::drop},
    {"create-pch use-pch pch-dir pch-verbose pch-messages instantiate-templates-in-pch", Value::required, Action::drop},
    // NVRTC allows what these allow anyway, since all that it compiles is device code.
    {"expt-relaxed-constexpr", Value::none, Action::host_macro},
    {"expt-extended-lambda extended-lambda", Value::none, Action::host_macro},
    {"optix-ir fdevice-syntax-only no-source-include", Value::none, Action::refuse},
    {"time fdevice-time-trace use-bundled-headers options-file optf", Value::required, Action::refuse},
    // The host side, the linker, and how nvcc runs.
    {"compile c cubin ptx fatbin device-w dw shared debug g profile pg m64 verbose v keep save-temps no-exceptions "
     "noeh resource-usage res-usage source-in-ptx src-in-ptx no-compress allow-unsupported-compiler use-local-env "
     "forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts display-error-number err-no "
     "no-display-error-number no-err-no generate-dependencies-with-compile MD "
     "generate-nonsystem-dependencies-with-compile MMD generate-dependency-targets MP objdir-as-tempdir objtemp "
     "no-device-link nodlink",
     Value::none, Action::drop},
    {"output-file o library l library-path L machine m x threads t compiler-bindir ccbin cudart cudadevrt "
     "linker-options Xlinker archive-options Xarchive nvlink-options Xnvlink Xfatbin keep-dir "
     "compress-mode dependency-output MF dependency-target-name MT ftemplate-backtrace-limit "
     "ftemplate-depth static-global-template-stub device-entity-has-hidden-visibility brief-diagnostics brief-diag "
     "modify-stack-limit fvisibility",
     Value::required, Action::drop},
});

const KnownFlag* find_flag(std::string_view name) {
  // It is never destroyed, since other threads may still make programs during exit.
  static const auto& by_name = *[] {
    auto* flags = new std::unordered_map<std::string_view, const KnownFlag*>();
    for (const KnownFlag& flag : kFlags) {
      for (const std::string_view spelling : split(flag.names, " ")) flags->emplace(spelling, &flag);
    }
    return flags;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

// Whether `value` can follow the short flag `name` with nothing between, as in `-DX`, `-Idir` and `-O3`.
bool can_be_joined(std::string_view name, std::string_view value) {
  if (name == "O" || name == "t") return value.find_first_not_of("0123456789") == std::string_view::npos;
  // A misspelt -lineinfo must not pass for a library.
  if (name == "l") return !value.starts_with("ine");
  return true;
}

}  // namespace

std::optional<FlagMatch> match_flag(std::string_view body) {
  const std::size_t end = body.find_first_of("= ");
  if (const KnownFlag* flag = find_flag(body.substr(0, end))) {
    if (end == std::string_view::npos) return FlagMatch{.flag = flag};
    return FlagMatch{.flag = flag, .value = trim(body.substr(end + 1))};
  }
  for (const std::string_view name : {"isystem", "D", "U", "I", "L", "l", "O", "t"}) {
    if (body.starts_with(name) && can_be_joined(name, body.substr(name.size())))
      return FlagMatch{.flag = find_flag(name), .value = body.substr(name.size())};
  }
  return std::nullopt;
}

std::string flag_suggestion(std::string_view dashes, std::string_view name) {
  std::vector<std::string_view> names;
  for (const KnownFlag& flag : kFlags) {
    if (flag.action == Action::drop || flag.action == Action::refuse) continue;
    // Any short word is near a name such as `D`.
    std::ranges::copy_if(split(flag.names, " "), std::back_inserter(names), [&](std::string_view spelling) {
      return spelling == flag.long_name() || spelling.size() > 4;
    });
  }
  return suggestion(name, names, dashes);
}

}  // namespace cukiln
