// The front end that gives NVRTC the user's files with nothing left out.
#include <fmt/format.h>

#include "compiler/frontend.hpp"
#include "compiler/nvrtc_job.hpp"
#include "compiler/nvrtc_run.hpp"
#include "compiler/route_choice.hpp"
#include "compiler/unknown_macros.hpp"
#include "dialect/preprocessed.hpp"
#include "dialect/stand_ins.hpp"
#include "model/virtual_path.hpp"
#include "reflect/probe.hpp"

namespace cukiln {
namespace {

class PlainFrontend final : public Frontend {
 public:
  PlainFrontend(Compilation& compilation, std::shared_ptr<Environment> environment)
      : compilation_(compilation), environment_(std::move(environment)), unit_(environment_->unit()) {}

  // Before the first run, the files are those that any `#if` branch names. After it, they are those that were read.
  [[nodiscard]] ScannedDeclarations scan() const override {
    return ScannedDeclarations(has_run_ ? compilation_.user_files() : unit_.snapshot.named_files());
  }

  // Each repeat has more gates open than the run before it, so this ends.
  CompilerRun run(NameQueries queries, const std::string& reason) override {
    environment_->start(Route::as_written);
    BuildResult result = run_once(queries, reason);
    while (environment_->has_outdated_answers())
      result = run_once(queries, "because a header that no scan foresaw needs more of the stand-in headers");
    has_run_ = true;
    return {std::move(queries), std::move(result)};
  }

  [[nodiscard]] bool has_nvccs_meaning() const override {
    return !needs_device_view(*environment_) && !has_undecidable_tests(*environment_);
  }

  // nvcc shows no warnings about the system's headers either.
  void restate_for_user(Log& log) const override {
    std::erase_if(log.diagnostics, [](const Diagnostic& diagnostic) {
      const bool is_in_system_header =
          diagnostic.path.starts_with(kStandInRoot) || diagnostic.path.starts_with(kSystemRoot);
      return !diagnostic.is_error && (is_in_system_header || diagnostic.path == kPreludePath);
    });
  }

 private:
  BuildResult run_once(const NameQueries& queries, const std::string& reason) {
    NvrtcInput input = environment_->input();
    input.source = with_shown_path(input.path, input.source);
    CompileJob job = queries.job_for(std::move(input), unit_.target.output);
    job.pch.are_headers_cheap = environment_->are_headers_cheap();
    return run_nvrtc(compilation_, unit_, TextForm::source, std::move(job),
                     {.tool = "NVRTC", .subject = unit_.description(), .reason = reason},
                     [&](const std::string& path) { return fetch(path, queries); });
  }

  FileReply fetch(const std::string& path, const NameQueries& queries) {
    if (path == kProbePath) return {.identity = path, .text = probe_text(queries.member_names)};
    FileReply reply = environment_->fetch(path);
    if (path == kPreludePath) {
      reply.text.insert(0, fmt::format("#include \"{}\"\n", kProbePath));
    } else if (!reply.identity.empty()) {
      reply.text = with_shown_path(path, reply.text);
    }
    return reply;
  }

  // `text`, marked with the name that debug info is to give its file.
  [[nodiscard]] std::string with_shown_path(const std::string& path, const std::string& text) const {
    const std::string shown = compilation_.shown_path(unit_, path);
    return shown == path ? text : line_marker(1, shown) + text;
  }

  Compilation& compilation_;
  std::shared_ptr<Environment> environment_;
  Unit unit_;
  bool has_run_ = false;
};

}  // namespace

std::unique_ptr<Frontend> plain_frontend(Compilation& compilation, std::shared_ptr<Environment> environment) {
  return std::make_unique<PlainFrontend>(compilation, std::move(environment));
}

}  // namespace cukiln
