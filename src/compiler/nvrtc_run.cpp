// A run is first looked for among the stored outputs of earlier ones, and otherwise goes to header_reuse.cpp.
//
// An output is keyed on the source's code, without its comments and blank lines. So it outlasts an edit of comments
// and, since a device view has no host code, an edit of that too. Lines still matter in three ways:
//
//   - With line info they are in the binary, so the key has the exact text.
//   - The log names them. It is stored in a form that can follow the code to its new lines.
//   - `__LINE__` expands to them. A view has been preprocessed, so that shows in its code. For a source as it is
//     written, line_macros.cpp says whether it could happen.
#include "compiler/nvrtc_run.hpp"

#include <algorithm>
#include <chrono>

#include "compiler/code_layout.hpp"
#include "compiler/header_reuse.hpp"
#include "compiler/line_macros.hpp"
#include "compiler/lookup_trace.hpp"
#include "compiler/movable_log.hpp"
#include "compiler/stored_work.hpp"
#include "source/options.hpp"
#include "util/sync.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// Storing the output of a source as it is written would add more to a quicker compile than it could save.
constexpr std::chrono::milliseconds kLeastTimeWorthKeeping{200};

struct StoredOutput {
  std::vector<Lookup> lookups;
  /// Without its log.
  BuildResult result;
  MovableLog log;
  /// A digest of the lines on which the code stood; empty if it holds for any.
  std::string lines;
};

void fields(Is<StoredOutput> auto& self, auto&& visit) {
  visit("lookups", self.lookups);
  visit("result", self.result);
  visit("log", self.log);
  visit("lines", self.lines);
}

bool has_line_info(const CompileJob& job) {
  return has(job.input.options, "--generate-line-info") || has(job.input.options, "--device-debug");
}

std::string output_key(const Compilation& compilation, CompileJob job, std::string_view code) {
  job.input.source = digest(code);
  return work_key(compilation, "output", job);
}

std::optional<StoredOutput> load_output(const Compilation& compilation, const std::string& key) {
  ReuseStore* const store = compilation.request().reuse;
  return store == nullptr ? std::nullopt : decode_work<StoredOutput>(store->get(key));
}

void store_output(const Compilation& compilation, const std::string& key, StoredOutput output) {
  output.result.log.clear();
  compilation.request().reuse->put(key, encode(output));
}

std::string digest_of_lines(const CodeLayout& layout) {
  std::vector<std::size_t> numbers;
  std::ranges::transform(layout.lines(), std::back_inserter(numbers), &Position::line);
  return digest(encode(numbers));
}

// Any other failure may not happen again.
bool is_repeatable(const BuildResult& result) {
  return result.error.empty() || result.error == "NVRTC_ERROR_COMPILATION";
}

BuildResult reuse(const Compilation& compilation, StoredOutput stored, const CodeLayout& layout,
                  const RunLabel& label) {
  compilation.log_reuse(label);
  stored.result.log = stored.log.at(layout.lines());
  return std::move(stored.result);
}

// Whether the lookups of `stored` have the same replies, and the source's macros expand as they did.
bool holds_for_source(const StoredOutput& stored, const CompileJob& job, const CodeLayout& layout,
                      const FetchFile& fetch) {
  if (stored.lines == digest_of_lines(layout)) return replay(stored.lookups, fetch);
  std::vector<std::string> headers{macro_directives(job.input.options)};
  const FetchFile keeping_texts = [&](const std::string& path) {
    FileReply reply = fetch(path);
    headers.push_back(reply.text);
    return reply;
  };
  std::string text = job.input.source;
  for (const std::string& expression : job.name_expressions) text += "\n" + expression;
  return replay(stored.lookups, keeping_texts) && !may_depend_on_lines(text, headers);
}

BuildResult compile_source(Compilation& compilation, const Unit& unit, const CompileJob& job, const RunLabel& label,
                           const FetchFile& fetch) {
  const NvrtcInput& input = job.input;
  const auto compile = [&](const FetchFile& files) {
    auto split = split_after_includes(unit.snapshot, input.source, HeadExtent::before_code);
    return compile_split(compilation, unit, job, std::move(split), label, files);
  };
  // A trigraph can continue a comment.
  if (compilation.request().reuse == nullptr || has_line_info(job) || contains(input.source, "?\?/"))
    return compile(fetch);

  const CodeLayout layout(input.source, TextForm::source, input.path);
  const std::string key = output_key(compilation, job, layout.asks_for_positions() ? input.source : layout.code());
  auto stored = load_output(compilation, key);
  if (stored && holds_for_source(*stored, job, layout, fetch))
    return reuse(compilation, std::move(*stored), layout, label);

  const auto start = Clock::now();
  std::vector<Lookup> lookups;
  BuildResult result = compile(traced(fetch, lookups));
  // A message about the source quotes its line, comments and all.
  const bool is_worth_keeping = Clock::now() - start >= kLeastTimeWorthKeeping && !contains(result.log, input.path);
  if (is_worth_keeping && result.error.empty())
    store_output(compilation, key, {std::move(lookups), result, {.texts = {result.log}}, digest_of_lines(layout)});
  return result;
}

BuildResult compile_view(Compilation& compilation, const Unit& unit, const CompileJob& job, const RunLabel& label,
                         const FetchFile& fetch) {
  const NvrtcInput& input = job.input;
  const std::string main_path = compilation.shown_path(unit, input.path);
  const CodeLayout layout(input.source, TextForm::preprocessed, main_path);
  const bool depends_on_lines = has_line_info(job) || layout.asks_for_positions();
  const std::string key = output_key(compilation, job, depends_on_lines ? input.source : layout.code());
  auto stored = load_output(compilation, key);
  // A log that could not be made movable has no indices, and holds only for the same lines.
  const bool has_right_lines = stored && (stored->lines.empty() || stored->lines == digest_of_lines(layout));
  if (has_right_lines && replay(stored->lookups, fetch)) return reuse(compilation, std::move(*stored), layout, label);

  std::vector<Lookup> lookups;
  BuildResult result =
      compile_split(compilation, unit, job, layout.split_after_libraries(), label, traced(fetch, lookups));
  if (compilation.request().reuse == nullptr || !is_repeatable(result)) return result;
  std::optional<MovableLog> log = movable_log(result.log, layout.lines());
  store_output(compilation, key,
               {.lookups = std::move(lookups),
                .result = result,
                .log = log.value_or(MovableLog{.texts = {result.log}}),
                .lines = log ? "" : digest_of_lines(layout)});
  return result;
}

}  // namespace

BuildResult run_nvrtc(Compilation& compilation, const Unit& unit, TextForm form, CompileJob job, const RunLabel& label,
                      const FetchFile& fetch) {
  const auto run = std::make_shared<NvrtcRun>(NvrtcRun{.form = form, .job = std::move(job)});
  const FetchFile fetch_once = [&](const std::string& path) {
    const auto found = run->replies.find(path);
    return found == run->replies.end() ? run->replies.emplace(path, fetch(path)).first->second : found->second;
  };
  const auto compile = form == TextForm::source ? compile_source : compile_view;
  BuildResult result = compile(compilation, unit, run->job, label, fetch_once);
  run->lowered_names = result.lowered_names;
  compilation.set_last_nvrtc_run(run);
  return result;
}

}  // namespace cukiln
