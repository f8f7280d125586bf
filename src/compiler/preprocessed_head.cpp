// NVRTC has no precompiled headers for its preprocessor. But all that the head of a source leaves behind for its tail
// is its macros, as long as the tail looks for no file. So the head's output is stored with the directives that make
// those macros, and a later run preprocesses only those directives and the tail.
//
// The macros take a run of their own to list. That happens beside the compile, which takes longer, and the head is
// stored only if the tail then gives the same output as it did in the whole source.
#include "compiler/preprocessed_head.hpp"

#include <fmt/format.h>

#include <map>

#include "compiler/diagnostics.hpp"
#include "compiler/source_split.hpp"
#include "compiler/stored_work.hpp"
#include "source/options.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// A word that the preprocessor copies to its output, where it shows the place at which the tail starts.
constexpr std::string_view kEndOfHead = "__cukiln_end_of_head";

// Less output than this takes about as long to make as the macros take to read.
constexpr std::size_t kLeastOutputWorthKeeping = std::size_t{512} << 10;

struct StoredHead {
  std::string output;
  /// The `#undef`s and `#define`s that have the effect of the prelude and the head.
  std::string macros;
};

void fields(Is<StoredHead> auto& self, auto&& visit) {
  visit("output", self.output);
  visit("macros", self.macros);
}

using Replies = std::map<std::string, FileReply>;

// In g++'s mode the preprocessor has more state than its macros, such as `__COUNTER__`.
bool imitates_gnu(const NvrtcInput& input) {
  return std::ranges::any_of(input.options, [](const std::string& flag) { return contains(flag, "--gnu_version"); });
}

PreprocessJob without_prelude(PreprocessJob job, std::string source) {
  std::erase_if(job.input.options, [](const std::string& flag) { return flag.starts_with(kPreInclude); });
  job.input.source = std::move(source);
  return job;
}

// The output for `tail` after `macros`; nothing if it looks for a file, or if the preprocessor has anything to say.
std::optional<std::string> preprocess_tail(Compilation& compilation, const PreprocessJob& job,
                                           const std::string& macros, const std::string& tail, const RunLabel& label) {
  bool has_looked_for_file = false;
  const FetchFile no_files = [&](const std::string& /*path*/) {
    has_looked_for_file = true;
    return FileReply();
  };
  const PreprocessResult result =
      compilation.run(without_prelude(job, fmt::format("{}{}\n{}", macros, kEndOfHead, tail)), label, no_files);
  const std::size_t start = result.text.find(kEndOfHead);
  if (has_looked_for_file || start == std::string::npos || !Log(result.log).diagnostics.empty()) return std::nullopt;
  return result.text.substr(start + kEndOfHead.size());
}

// By name, the `#define` of each macro that there is at the end of `job`.
std::map<std::string, std::string> list_macros(Compilation& compilation, PreprocessJob job, const RunLabel& label,
                                               const Replies& replies) {
  job.input.options.emplace_back("-Xcudafe=--list_macros");
  const PreprocessResult result = compilation.run(job, label, [&](const std::string& path) {
    const auto found = replies.find(path);
    return found == replies.end() ? FileReply() : found->second;
  });
  constexpr std::string_view kDefine = "#define ";
  std::map<std::string, std::string> macros;
  for (const std::string_view line : split(result.text, "\n")) {
    if (!line.starts_with(kDefine)) continue;
    const std::string_view rest = line.substr(kDefine.size());
    macros.emplace(rest.substr(0, rest.find_first_of("( ")), line);
  }
  return macros;
}

// The directives that turn the macros `before` into those `after`.
std::string directives_between(const std::map<std::string, std::string>& before,
                               std::map<std::string, std::string> after) {
  std::string directives;
  for (const auto& [name, definition] : before) {
    const auto found = after.find(name);
    if (found != after.end() && found->second == definition) {
      after.erase(found);
    } else {
      directives += fmt::format("#undef {}\n", name);
    }
  }
  for (const auto& [name, definition] : after) directives += definition + "\n";
  return directives;
}

// What a run on the whole source has left for the task that stores its head.
struct WholeRun {
  PreprocessJob job;
  SourceSplit split;
  HeaderVariant variant;
  Replies replies;
  std::string head_output;
  std::string tail_output;
};

void store_head(const CompileRequest& request, const std::string& subject, const std::string& key, WholeRun whole) {
  const WorkClaim claim(digest(encode(key, whole.variant.lookups)));
  if (!claim.is_held()) return;
  Compilation compilation(request);
  const RunLabel label{.tool = "NVRTC's preprocessor",
                       .subject = subject,
                       .reason = "to keep the macros of its headers for later edits",
                       .always_reports_failure = true};
  whole.job.input.source = whole.split.head;
  StoredHead head{.output = std::move(whole.head_output)};
  head.macros = directives_between(list_macros(compilation, without_prelude(whole.job, "\n"), label, {}),
                                   list_macros(compilation, whole.job, label, whole.replies));
  if (preprocess_tail(compilation, whole.job, head.macros, whole.split.tail, label) == whole.tail_output)
    HeaderVariants(*request.reuse, key).add(std::move(whole.variant), encode(head));
}

PreprocessResult preprocess_whole(Compilation& compilation, const std::string& key, WholeRun whole,
                                  const RunLabel& label, const FetchFile& fetch) {
  whole.job.input.source = fmt::format("{}{}\n{}", whole.split.head, kEndOfHead, whole.split.tail);
  const FetchFile keeping_replies = [&](const std::string& path) { return whole.replies[path] = fetch(path); };
  PreprocessResult result = compilation.run(whole.job, label, traced(keeping_replies, whole.variant.lookups));
  const std::size_t end = result.text.find(kEndOfHead);
  if (end == std::string::npos) return result;
  result.text.erase(end, kEndOfHead.size());

  // A message about the source names a line, which another source with the same head may not share.
  const bool has_errors = std::ranges::any_of(Log(result.log).diagnostics, &Diagnostic::is_error);
  if (end < kLeastOutputWorthKeeping || has_errors || contains(result.log, whole.job.input.path)) return result;
  whole.variant.log = result.log;
  whole.head_output = result.text.substr(0, end);
  whole.tail_output = result.text.substr(end);
  compilation.start_side_task(
      [&request = compilation.request(), subject = label.subject, key, whole = std::move(whole)]() mutable {
        store_head(request, subject, key, std::move(whole));
      });
  return result;
}

}  // namespace

PreprocessResult preprocess_reusing_head(Compilation& compilation, const Unit& unit, const PreprocessJob& job,
                                         const RunLabel& label, const FetchFile& fetch) {
  ReuseStore* const store = compilation.request().reuse;
  const NvrtcInput& input = job.input;
  std::optional<SourceSplit> split;
  if (store != nullptr && !imitates_gnu(input))
    split = split_after_includes(unit.snapshot, input.source, HeadExtent::all_includes);
  if (!split) return compilation.run(job, label, fetch);

  const std::string key =
      work_key(compilation, "preprocessed head", input.path, input.folders, input.options, split->head_key);
  const HeaderVariants variants(*store, key);
  const std::optional<HeaderVariant> variant = variants.find(fetch);
  auto head = decode_work<StoredHead>(variant ? store->get(variants.key_of(*variant)) : std::nullopt);
  if (!variant || !head)
    return preprocess_whole(compilation, key, {.job = job, .split = std::move(*split)}, label, fetch);

  RunLabel tail_label = label;
  const std::string reason = fmt::format("{}, with its headers already preprocessed", label.reason);
  tail_label.reason = reason;
  const std::optional<std::string> tail = preprocess_tail(compilation, job, head->macros, split->tail, tail_label);
  if (!tail) return compilation.run(job, label, fetch);
  return {.log = variant->log, .text = std::move(head->output) + *tail};
}

}  // namespace cukiln
