// An output is keyed on the source's code, without its comments and blank lines. So it outlasts an edit of comments
// and, since a device view has no host code, an edit of that too. Lines still matter in three ways:
//
//   - With line info they are in the binary, so the key has the exact text.
//   - The log names them, and for a source as it is written it quotes them. It is stored in a form that can follow the
//     code to its new lines, and holds while the quoted lines are the same.
//   - `__LINE__` expands to them. A view has been preprocessed, so that shows in its code. For a source as it is
//     written, line_macros.cpp says whether it could happen.
#include "compiler/stored_output.hpp"

#include <algorithm>

#include "compiler/movable_log.hpp"
#include "compiler/stored_work.hpp"
#include "source/options.hpp"
#include "util/text.hpp"

namespace cukiln {

struct OutputSlot::Item {
  std::vector<Lookup> lookups;
  /// Without its log.
  BuildResult result;
  MovableLog log;
  /// If not, the log is all one text, and holds only for the same lines.
  bool is_log_movable = false;
  /// Digests of the lines on which the code stood, and of the text of those that the log names.
  std::string lines;
  std::string quotes = {};

  friend void fields(Is<Item> auto& self, auto&& visit) {
    visit("lookups", self.lookups);
    visit("result", self.result);
    visit("log", self.log);
    visit("is_log_movable", self.is_log_movable);
    visit("lines", self.lines);
    visit("quotes", self.quotes);
  }
};

OutputSlot::OutputSlot(const Compilation& compilation, const CompileJob& job, const CodeLayout& layout)
    : store_(*compilation.request().reuse), job_(job), layout_(layout) {
  const bool has_line_info = has(job.input.options, "--generate-line-info") || has(job.input.options, "--device-debug");
  CompileJob keyed = job;
  keyed.pch = {};
  keyed.input.source = digest(has_line_info || layout.depends_on_positions() ? job.input.source : layout.code());
  key_ = work_key(compilation, "output", keyed);
}

std::string OutputSlot::digest_of_lines() const {
  std::vector<std::size_t> numbers;
  std::ranges::transform(layout_.lines(), std::back_inserter(numbers), &Position::line);
  return digest(encode(numbers));
}

// The user is never shown a quote of preprocessed text.
std::string OutputSlot::digest_of_quotes(const Item& item) const {
  const std::string_view source = job_.input.source;
  if (layout_.form() == TextForm::preprocessed) return {};
  if (!item.is_log_movable) return digest(source);
  if (item.log.indices.empty()) return {};
  std::vector<std::string_view> lines;
  for (std::size_t start = 0; start <= source.size(); start += lines.back().size() + 1)
    lines.push_back(source.substr(start, source.find('\n', start) - start));
  std::vector<std::string_view> quotes;
  for (const std::uint64_t index : item.log.indices) quotes.push_back(lines.at(layout_.lines().at(index).line - 1));
  return digest(encode(quotes));
}

// For a source as it is written. It replays the lookups too.
bool OutputSlot::expands_as_before(const Item& item, const FetchFile& fetch, Movement movement) const {
  std::vector<std::string> headers{macro_directives(job_.input.options)};
  const FetchFile keeping_texts = [&](const std::string& path) {
    FileReply reply = fetch(path);
    headers.push_back(reply.text);
    return reply;
  };
  std::string text = job_.input.source;
  for (const std::string& expression : job_.name_expressions) text += "\n" + expression;
  return replay(item.lookups, keeping_texts) && !may_depend_on_positions(text, headers, movement);
}

std::optional<BuildResult> OutputSlot::load(const FetchFile& fetch) const {
  std::optional<Item> item = decode_work<Item>(store_.get(key_));
  if (!item) return std::nullopt;
  const bool has_moved = item->lines != digest_of_lines();
  if ((has_moved && !item->is_log_movable) || item->quotes != digest_of_quotes(*item)) return std::nullopt;
  const Movement movement = has_moved ? Movement::to_other_lines : Movement::within_lines;
  const bool is_source = layout_.form() == TextForm::source;
  if (!(is_source ? expands_as_before(*item, fetch, movement) : replay(item->lookups, fetch))) return std::nullopt;
  item->result.log = item->log.at(layout_.lines());
  return std::move(item->result);
}

void OutputSlot::store(BuildResult result, std::vector<Lookup> lookups) const {
  if (!result.error.empty() && result.error != "NVRTC_ERROR_COMPILATION") return;
  const std::string log = std::exchange(result.log, {});
  const std::optional<MovableLog> movable = movable_log(log, layout_);
  Item item{.lookups = std::move(lookups),
            .result = std::move(result),
            .log = movable.value_or(MovableLog{.texts = {log}}),
            .is_log_movable = movable.has_value(),
            .lines = digest_of_lines()};
  item.quotes = digest_of_quotes(item);
  store_.put(key_, encode(item));
}

}  // namespace cukiln
