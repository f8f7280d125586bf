// The front end for a file that was written for nvcc, and so has host code that NVRTC refuses.
//
// The file is preprocessed once (preprocessor.cpp), and each run compiles its device view: the preprocessed text
// without the host code (dialect/device_view.hpp). The view keeps more than the kernels need, so some of it may not
// compile. Those declarations are left out of later runs where that is safe, and view_errors.hpp keeps their errors, to
// be shown if it turns out that something needed them.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <optional>

#include "compiler/frontend.hpp"
#include "compiler/nvrtc_job.hpp"
#include "compiler/nvrtc_run.hpp"
#include "compiler/preprocessor.hpp"
#include "compiler/view_errors.hpp"
#include "model/virtual_path.hpp"
#include "reflect/probe.hpp"
#include "source/options.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// By default the compiler stops at 100 errors, and an error that it never came to would go unreported.
constexpr std::string_view kErrorLimit = "-Xcudafe=--error_limit=100000";

// The members of torch's structs, which the probe must look for although the user's code does not declare them.
constexpr std::string_view kStandInMembers =
    "struct { int data_, sizes_, strides_, seed_, offset_, offset_intragraph_, captured_, val, ptr, data, sizes, "
    "strides, dims, real_, imag_, divisor, m1, shift; };";

class ViewFrontend final : public Frontend {
 public:
  ViewFrontend(Compilation& compilation, Environment& environment, const SymbolSet& symbol_set,
               std::vector<std::string> more_flags, const std::string& reason)
      : compilation_(compilation), unit_(environment.unit()), asked_(expressions_of(symbol_set)) {
    source_ = Preprocessor(compilation, environment, asked_, std::move(more_flags)).run(reason);
    if (!source_.view) return;
    const auto path_of = [this](const std::string& path) { return compilation_.shown_path(unit_, path); };
    errors_ = std::make_unique<ViewErrors>(*source_.view, path_of,
                                           unit_.is_relocatable ? Linkage::relocatable : Linkage::whole_program);
  }

  [[nodiscard]] ScannedDeclarations scan() const override {
    if (!source_.view) return ScannedDeclarations(unit_.snapshot.named_files());
    // With its headers, the code may be larger than one file may be. cuFFTDx alone has 90 MB.
    std::string code = source_.view->user_code().append(kStandInMembers);
    if (!scanned_code_ || scanned_code_->text != code)
      scanned_code_ = std::make_shared<const SourceFile>(SourceFile{.text = std::move(code)});
    return ScannedDeclarations({&scanned_code_, 1});
  }

  CompilerRun run(NameQueries queries, const std::string& reason) override {
    if (!source_.view) return preprocessor_failure(std::move(queries));
    CompileJob job = with_macros_expanded(queries).job_for(input(), unit_.target.output);
    // Every header is in the text already.
    const auto fetch = [&](const std::string& path) -> FileReply {
      if (path == kProbePath) return {.identity = path, .text = probe_text(queries.member_names)};
      if (path == kPreludePath)
        return {.identity = path,
                .text = fmt::format("{}#include \"{}\"\n{}", final_macro_lines(), kProbePath, view_prelude())};
      return {};
    };
    BuildResult result = run_nvrtc(compilation_, unit_, TextForm::preprocessed, std::move(job),
                                   {.tool = "NVRTC", .subject = unit_.description(), .reason = reason}, fetch);
    CompilerRun run(std::move(queries), std::move(result));
    errors_->add_uses_of_host_code(run);
    return run;
  }

  bool leave_out_failed_declarations(const Log& log) override { return errors_ && errors_->recover(log); }

  void restate_for_user(Log& log) const override {
    if (!errors_) return;
    std::vector<Diagnostic> shown = Log(source_.log).diagnostics;
    std::erase_if(shown, [](const Diagnostic& warning) { return !is_user_path(warning.path); });
    std::ranges::move(errors_->restated(log), std::back_inserter(shown));
    log.diagnostics = std::move(shown);
  }

 private:
  [[nodiscard]] CompilerRun preprocessor_failure(NameQueries queries) const {
    CompilerRun failed(std::move(queries), {.error = "the preprocessor failed", .log = source_.log});
    std::erase_if(failed.log.diagnostics,
                  [](const Diagnostic& diagnostic) { return !diagnostic.is_error && !is_user_path(diagnostic.path); });
    return failed;
  }

  NvrtcInput input() {
    NvrtcInput input = nvrtc_input(compilation_, unit_, {});
    // The macros have been expanded, and must not be expanded again.
    std::erase_if(input.options, [](const std::string& flag) { return !macro_of(flag).empty(); });
    for (const char* flag : {"--device-int128", "--device-as-default-execution-space"}) {
      if (!has(input.options, flag)) input.options.emplace_back(flag);
    }
    input.options.emplace_back(kErrorLimit);
    errors_->take_over_warnings(input.options);
    input.source = errors_->render();
    return input;
  }

  // The caller's expressions may use the source's macros, which the preprocessed text no longer has.
  [[nodiscard]] NameQueries with_macros_expanded(NameQueries queries) const {
    for (auto* expressions : {&queries.kernels, &queries.constants}) {
      for (std::string& expression : *expressions) {
        const auto asked = std::ranges::find(asked_, expression);
        if (asked != asked_.end() && !queries.casts.contains(expression))
          expression = trim(source_.unit->expressions()[asked - asked_.begin()]);
      }
    }
    return queries;
  }

  Compilation& compilation_;
  Unit unit_;
  /// The caller's expressions, in the order in which `source_` has their expansions.
  std::vector<std::string> asked_;
  Preprocessor::Result source_;
  /// While it is held, the same code is not scanned again.
  mutable SourcePtr scanned_code_;
  /// Empty if the preprocessor failed.
  std::unique_ptr<ViewErrors> errors_;
};

}  // namespace

std::unique_ptr<Frontend> view_frontend(Compilation& compilation, Environment& environment, const SymbolSet& symbol_set,
                                        std::vector<std::string> more_flags, const std::string& reason) {
  return std::make_unique<ViewFrontend>(compilation, environment, symbol_set, std::move(more_flags), reason);
}

}  // namespace cukiln
