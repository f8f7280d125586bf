// The source is preprocessed in the environment of environment.hpp. That takes more than one run in two cases:
//
//   1. Costly parts of the stand-ins lie behind macros, called gates. If the device code uses a name from such a
//      part, its gate is opened and the source is preprocessed again. A gate is never closed, so this ends. CCCL takes
//      many times as long to read as all the rest, so the first run goes without it, only to learn those names. A
//      source with a large library starts with the gates of all its words instead, and so usually takes one run.
//   2. An `#if` may test a macro that only the real header defines, such as torch's version, and would then take the
//      wrong branch silently. Further runs force such tests one way and the other. If the device code changes, it is
//      refused. One more does the same for the value of `__COUNTER__`.
#include "compiler/preprocessor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <optional>
#include <utility>

#include "compiler/diagnostics.hpp"
#include "compiler/nvrtc_job.hpp"
#include "compiler/preprocessor_run.hpp"
#include "dialect/free_names.hpp"
#include "dialect/imitated_macros.hpp"
#include "dialect/lacked_namespaces.hpp"
#include "dialect/library_edits.hpp"
#include "dialect/predefined_macros.hpp"
#include "dialect/stand_ins.hpp"
#include "model/virtual_path.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// With a library such as CUTLASS, a second run costs more than the gates that only host code needs.
bool has_large_library(const Snapshot& snapshot) {
  constexpr std::size_t kLargeLibraryBytes = std::size_t{512} << 10;
  std::size_t bytes = 0;
  for (const SourcePtr& file : snapshot.named_files()) bytes += file->text.size();
  return bytes >= kLargeLibraryBytes;
}

bool is_in_cccl(std::string_view path) {
  return is_toolchain_path(path) && matches_any("cub/* thrust/* cuda/*", split_root(path).second);
}

std::string without_names(std::string_view code) {
  std::string rest;
  for_each_token(code, [&](const Token& token) { rest.append(token.is_word() ? "name" : token.text).append(" "); });
  return rest;
}

// The log without the warnings that the options turn off, and with the names that the user wrote.
std::string log_for_user(const std::string& log, const std::vector<std::string>& options) {
  std::string kept;
  for (const Diagnostic& diagnostic : Log(log).diagnostics) {
    const auto turns_it_off = [&](const std::string& flag) {
      constexpr std::string_view kSuppress = "--diag-suppress=";
      const auto is_its_number = [&](std::string_view number) {
        return diagnostic.severity == fmt::format("warning #{}-D", number);
      };
      if (!flag.starts_with(kSuppress)) return flag == "--disable-warnings";
      return std::ranges::any_of(split(std::string_view(flag).substr(kSuppress.size()), ","), is_its_number);
    };
    if (diagnostic.is_error || std::ranges::none_of(options, turns_it_off)) kept += diagnostic.text;
  }
  return replace_all(replace_all(kept, fmt::format("{} ", kExpressionMark), ""), fmt::format("{}__", kRenamed), "__");
}

}  // namespace

Preprocessor::Preprocessor(Compilation& compilation, Environment& environment, std::vector<std::string> expressions,
                           std::vector<std::string> more_flags)
    : compilation_(compilation),
      environment_(environment),
      unit_(environment.unit()),
      expressions_(std::move(expressions)),
      more_flags_(std::move(more_flags)) {}

Preprocessor::Result Preprocessor::run(const std::string& reason) {
  environment_.start(Route::device_view);
  skips_cccl_ = !has_large_library(unit_.snapshot);
  if (!skips_cccl_) environment_.add_words({environment_.words().all().begin(), environment_.words().all().end()});
  Result result = run_once(nullptr, reason);
  if (std::exchange(skips_cccl_, false) && has_asked_for_cccl_) {
    open_gates_for(result);
    result = run_once(nullptr, "to read CCCL's headers, now that the names in the device code are known");
  }
  while (true) {
    open_gates_for(result);
    if (!environment_.has_outdated_answers()) break;
    result = run_once(nullptr, "because the device code needs more of the stand-in headers");
  }
  if (!result.view) return result;
  check_tests_of_unknown_macros(result);
  check_uses_of_counter(*result.view);
  return result;
}

void Preprocessor::open_gates_for(const Result& run) {
  if (!run.view) return;
  environment_.add_words(run.view->words());
  add_function_uses(*run.view);
}

void Preprocessor::add_function_uses(const DeviceView& view) {
  const std::string unlisted = environment_.unlisted_functions();
  const LackedNamespaces lacked(view.outline(), environment_.replaced_headers());
  std::optional<FreeNames> free_names;
  if (!lacked.empty() || !unlisted.empty()) free_names.emplace(view.outline());
  const auto is_free = [&](std::string_view name) { return free_names && free_names->is_free(name); };
  const auto is_in_library = [&](std::string_view name) { return view.is_library_word(name); };
  const auto may_be_unlisted = [&](std::string_view name) {
    return is_free(name) && matches_any(unlisted, name) && !is_in_library(name);
  };
  const auto lacked_with = [&](const Token& name) {
    return is_free(name.text) ? lacked.opened_before(name) : std::vector<std::string_view>();
  };
  const NameQuestions questions{
      .is_in_library = is_in_library, .may_be_unlisted = may_be_unlisted, .lacked_namespaces_with = lacked_with};
  environment_.add_function_uses(view.used_tokens(), questions);
}

Preprocessor::Result Preprocessor::run_once(const Variation* variation, const std::string& reason) {
  NvrtcInput input = environment_.input();
  input.options.insert(input.options.end(), more_flags_.begin(), more_flags_.end());
  input.source = with_variation_applied(input.path, std::move(input.source), variation);
  const pp::Imitations imitations{.mark = kImitatedStringMark,
                                  .is_imitated = is_imitated,
                                  .may_lack = [&](std::string_view name) { return environment_.may_lack_macro(name); }};
  pp::Result preprocessed = preprocess(
      compilation_, unit_, input, expressions_, reason, [&](const std::string& path) { return fetch(path, variation); },
      imitations);

  Result result{.log = log_for_user(preprocessed.log, input.options),
                .pasted_tests = std::move(preprocessed.pasted_tests)};
  if (std::ranges::any_of(Log(result.log).diagnostics, &Diagnostic::is_error)) return result;
  result.unit = std::make_unique<Preprocessed>(std::move(preprocessed.text));
  if (result.unit->expressions().size() != expressions_.size()) {
    throw CompileError(
        fmt::format("cannot leave the host code out of {}: its macros swallow a name expression", unit_.key.name),
        result.log);
  }
  const bool is_all_device = has(unit_.key.options, "--device-as-default-execution-space");
  const ViewOptions options{.source_path = unit_.snapshot.main_path(),
                            .default_space = is_all_device ? DefaultSpace::device : DefaultSpace::host,
                            .linkage = unit_.is_relocatable ? Linkage::relocatable : Linkage::whole_program};
  result.view = std::make_unique<DeviceView>(*result.unit, options);
  return result;
}

std::string Preprocessor::with_variation_applied(const std::string& path, std::string text,
                                                 const Variation* variation) const {
  if (variation == nullptr) return text;
  const auto* const forced = std::get_if<ForcedTests>(variation);
  if (forced == nullptr) return path == kPreludePath ? "#if __COUNTER__\n#endif\n" + text : text;
  const auto file = environment_.source_files().find(path);
  if (file == environment_.source_files().end()) return text;
  const auto true_line = forced->true_path == path ? std::optional(forced->true_line) : std::nullopt;
  const std::string& original = file->second->text;
  const std::string edited = edited_library_header(path, original).value_or(original);
  return environment_.adapted(with_tests_forced(edited, forced->is_unknown, true_line));
}

FileReply Preprocessor::fetch(const std::string& path, const Variation* variation) {
  FileReply reply = environment_.fetch(path);
  if (!reply.identity.empty() && is_in_cccl(path)) {
    has_asked_for_cccl_ = true;
    if (skips_cccl_) reply.text.clear();
  }
  // A branch that a variation forces open may include a header that does not exist. It gets an empty one, in the folder
  // that is searched last.
  if (variation != nullptr && reply.identity.empty() && path.starts_with(kSystemRoot))
    return {.identity = path, .text = "\n"};
  reply.text = with_variation_applied(path, std::move(reply.text), variation);
  return reply;
}

// The host code of CCCL and of torch advances the counter under nvcc. That does no harm to names that it makes unique.
void Preprocessor::check_uses_of_counter(const DeviceView& view) {
  if (!environment_.words().all().contains("__COUNTER__") || !(has_asked_for_cccl_ || environment_.includes_torch()))
    return;
  const Variation variation = ShiftedCounter();
  const Result shifted = run_once(&variation, "to learn whether device code depends on the value of __COUNTER__");
  if (shifted.view && without_names(shifted.view->user_code()) == without_names(view.user_code())) return;
  throw CompileError(
      fmt::format("{} has device code that depends on the value of __COUNTER__, which headers of CCCL and torch "
                  "advance under nvcc. "
                  "Use it only to make names, or use `compiler=\"nvcc\"`",
                  unit_.key.name));
}

void Preprocessor::check_tests_of_unknown_macros(const Result& run) {
  const IsUnknown is_unknown = find_unknown_macros(environment_, run.pasted_tests);
  if (!is_unknown) return;
  using PathAndTest = std::pair<std::string, UndecidableTest>;
  std::vector<PathAndTest> tests;
  for (const auto& [path, file] : environment_.source_files()) {
    for (UndecidableTest& test : find_undecidable_tests(file->text, is_unknown))
      tests.emplace_back(path, std::move(test));
  }
  if (tests.empty()) return;

  const std::string code = run.view->user_code();
  const auto changes_code = [&](const Variation& variation) {
    const Result result = run_once(&variation, "to learn whether device code depends on a macro of a host header");
    return !result.view || result.view->user_code() != code;
  };
  // The test to blame is the one that makes a difference when it alone is true. If the code changes with all of them
  // false and no single one changes it back, the first is blamed.
  const bool changes_with_all_false = changes_code(ForcedTests{.is_unknown = is_unknown});
  auto blamed = std::ranges::find_if(tests, [&](const PathAndTest& test) {
    const ForcedTests variation{.is_unknown = is_unknown, .true_path = test.first, .true_line = test.second.line};
    return changes_code(variation) != changes_with_all_false;
  });
  if (blamed == tests.end() && !changes_with_all_false) return;
  if (blamed == tests.end()) blamed = tests.begin();
  const auto& [path, test] = *blamed;
  throw CompileError(fmt::format(
      "{}({}): device code depends on the macro {}, whose value would come from the host compiler, or from a header "
      "that only the host can use. Give it that value in `defines`, or use `compiler=\"nvcc\"`",
      unit_.snapshot.display(path), test.line, test.macro));
}

}  // namespace cukiln
