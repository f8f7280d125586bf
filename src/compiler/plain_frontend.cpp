// The front end that gives NVRTC the user's files unchanged, with the signature probe included ahead of them.
#include "compiler/frontend.hpp"
#include "compiler/nvrtc_job.hpp"
#include "dialect/preprocessed.hpp"
#include "model/virtual_path.hpp"
#include "reflect/probe.hpp"

namespace cukiln {
namespace {

class PlainFrontend final : public Frontend {
 public:
  PlainFrontend(Compilation& compilation, Unit unit) : compilation_(compilation), unit_(std::move(unit)) {}

  // Before the first run, the files are those that any `#if` branch names. After it, they are those that were read.
  [[nodiscard]] ScannedDeclarations scan() const override {
    return ScannedDeclarations(has_run_ ? compilation_.user_files() : unit_.snapshot.named_files());
  }

  CompilerRun run(NameQueries queries, const std::string& reason) override {
    CompileJob job{.input = nvrtc_input(compilation_, unit_, unit_.snapshot.roots()),
                   .name_expressions = queries.expressions(),
                   .output = unit_.target.output};
    job.input.source = with_shown_path(job.input.path, unit_.snapshot.tree().source->text);
    job.input.source += probe_tail(queries.member_names);
    BuildResult result = compilation_.run(job, {.tool = "NVRTC", .subject = unit_.description(), .reason = reason},
                                          [&](const std::string& path) { return fetch(path, queries); });
    has_run_ = true;
    return {std::move(queries), std::move(result)};
  }

 private:
  FileReply fetch(const std::string& path, const NameQueries& queries) {
    if (path == kProbePath) return {.identity = path, .text = probe_text(queries.member_names)};
    if (path == kPreludePath) return {.identity = path, .text = prelude_text(unit_, kProbePath)};
    const Pinned pinned = compilation_.read(unit_, path);
    if (!pinned.file) return {};
    return {.identity = pinned.identity, .text = with_shown_path(path, pinned.file->text)};
  }

  // `text`, marked with the name that debug info is to give its file.
  [[nodiscard]] std::string with_shown_path(const std::string& path, const std::string& text) const {
    const std::string shown = compilation_.shown_path(unit_, path);
    return shown == path ? text : line_marker(1, shown) + text;
  }

  Compilation& compilation_;
  Unit unit_;
  bool has_run_ = false;
};

}  // namespace

std::unique_ptr<Frontend> plain_frontend(Compilation& compilation, const Unit& unit) {
  return std::make_unique<PlainFrontend>(compilation, unit);
}

}  // namespace cukiln
