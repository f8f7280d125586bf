// The front end for a file that was written for nvcc, and so has host code that NVRTC refuses.
//
// The file is preprocessed once (preprocessor.cpp), and each run compiles its device view: the preprocessed text
// without the host code (dialect/device_view.hpp). The view keeps more than the kernels need, so some of it may not
// compile. Those declarations are left out of later runs where that is safe, and their errors are kept, to be shown if
// it turns out that something needed them.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "compiler/frontend.hpp"
#include "compiler/nvrtc_job.hpp"
#include "compiler/nvrtc_run.hpp"
#include "compiler/preprocessor.hpp"
#include "model/virtual_path.hpp"
#include "reflect/probe.hpp"
#include "source/options.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Place = Diagnostic::Place;

// The members of torch's structs, which the probe must look for although the user's code does not declare them.
constexpr std::string_view kStandInMembers =
    "struct { int data_, sizes_, strides_, seed_, offset_, offset_intragraph_, captured_, val, ptr, data, sizes, "
    "strides, dims, real_, imag_; };";

class ViewFrontend final : public Frontend {
 public:
  ViewFrontend(Compilation& compilation, Environment& environment, const SymbolSet& symbol_set,
               std::vector<std::string> more_flags, const std::string& reason)
      : compilation_(compilation), unit_(environment.unit()), asked_(expressions_of(symbol_set)) {
    source_ = Preprocessor(compilation, environment, asked_, std::move(more_flags)).run(reason);
  }

  [[nodiscard]] ScannedDeclarations scan() const override {
    if (!source_.view) return ScannedDeclarations(unit_.snapshot.named_files());
    const std::array files{make_source(source_.view->user_code().append(kStandInMembers), unit_.key.name)};
    return ScannedDeclarations(files);
  }

  CompilerRun run(NameQueries queries, const std::string& reason) override {
    if (!source_.view) return preprocessor_failure(std::move(queries));
    CompileJob job{.input = input(),
                   .name_expressions = with_macros_expanded(queries).expressions(),
                   .output = unit_.target.output};
    job.input.source += probe_tail(queries.member_names);
    // Every header is in the text already.
    const auto fetch = [&](const std::string& path) -> FileReply {
      if (path == kProbePath) return {.identity = path, .text = probe_text(queries.member_names)};
      if (path == kPreludePath) return {.identity = path, .text = fmt::format("#include \"{}\"\n", kProbePath)};
      return {};
    };
    BuildResult result = run_nvrtc(compilation_, unit_, TextForm::preprocessed, std::move(job),
                                   {.tool = "NVRTC", .subject = unit_.description(), .reason = reason}, fetch);
    return {std::move(queries), std::move(result)};
  }

  bool leave_out_failed_declarations(const Log& log) override {
    if (!source_.view) return false;
    bool has_changed = false;
    std::set<std::pair<std::string, std::size_t>> handled_lines;
    for (const Diagnostic& error : log.diagnostics) {
      if (!error.is_error || error.place != Place::source || error.cause == Cause::static_assertion) continue;
      // An error in a template is the fault of whatever asked for the instance.
      const auto [shown_path, line] = error.origin();
      const Position position = position_of(shown_path, line);
      // A second error on the line of a member that has been left out must not take its class too.
      if (!handled_lines.emplace(position.path, line).second) continue;
      auto names = source_.view->give_up(position);
      if (!names && error.cause == Cause::host_only_type) names = source_.view->give_up_body(position);
      if (!names) continue;
      for (const std::string_view name : *names) errors_of_left_out_.try_emplace(name, error);
      has_changed = true;
    }
    return has_changed;
  }

  // Removes the quotes of preprocessed text, and the warnings that the user did not cause. An error about a name that
  // was left out gets the error that explains why.
  void restate_for_user(Log& log) const override {
    if (!source_.view) return;
    std::vector<Diagnostic> shown = Log(source_.log).diagnostics;
    std::erase_if(shown, [](const Diagnostic& warning) { return !is_user_path(warning.path); });
    std::set<std::string_view> explained;
    for (const Diagnostic& diagnostic : log.diagnostics) {
      if (is_warning_of_our_making(diagnostic)) continue;
      for (const auto& [name, error] : errors_of_left_out_) {
        const bool misses_it = diagnostic.is_error && diagnostic.names(name);
        if (misses_it && explained.insert(name).second) shown.push_back(error.without_quote());
      }
      shown.push_back(diagnostic.without_quote());
    }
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
    input.source = source_.view->render([&](const std::string& path) {
      std::string shown = compilation_.shown_path(unit_, path);
      virtual_paths_[shown] = path;
      return shown;
    });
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

  [[nodiscard]] Position position_of(const std::string& shown_path, std::size_t line) const {
    const auto found = virtual_paths_.find(shown_path);
    return {found == virtual_paths_.end() ? shown_path : found->second, line};
  }

  // Such a warning is about a stand-in header, or arises because host code is missing.
  [[nodiscard]] bool is_warning_of_our_making(const Diagnostic& diagnostic) const {
    if (diagnostic.is_error || diagnostic.line == 0) return false;
    const Position position = position_of(diagnostic.path, diagnostic.line);
    if (!is_user_path(position.path)) return true;
    return source_.view->is_host_declaration(position) || diagnostic.cause == Cause::unused_function;
  }

  Compilation& compilation_;
  Unit unit_;
  /// The caller's expressions, in the order in which `source_` has their expansions.
  std::vector<std::string> asked_;
  Preprocessor::Result source_;
  /// By the path that the compiler was shown.
  std::map<std::string, std::string> virtual_paths_;
  /// For each name that was left out, the error that its declaration had.
  std::map<std::string_view, Diagnostic> errors_of_left_out_;
};

}  // namespace

std::unique_ptr<Frontend> view_frontend(Compilation& compilation, Environment& environment, const SymbolSet& symbol_set,
                                        std::vector<std::string> more_flags, const std::string& reason) {
  return std::make_unique<ViewFrontend>(compilation, environment, symbol_set, std::move(more_flags), reason);
}

}  // namespace cukiln
