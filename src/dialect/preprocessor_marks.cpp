// `#` and `##` can put a mark inside a string or another word. It is then taken out with the space that came with it,
// so that the string or the word is what it would have been.
#include "dialect/preprocessor_marks.hpp"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "dialect/predefined_macros.hpp"
#include "source/lexer.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// A mark of a line is the prefix, a letter for its kind, the line's number and an underscore.
constexpr std::string_view kPrefix = "__cukiln_line_";
constexpr char kOpening = 'o';
constexpr char kClosing = 'c';
constexpr char kSeparating = 's';
// This one has a 0 before it. That makes it a number to the preprocessor, which can be pasted wherever a line's can.
constexpr char kValue = 'v';

constexpr std::string_view kLineMacro = "__LINE__";

std::string renamed_line_macro() { return fmt::format("{}{}", kRenamed, kLineMacro); }

class LineResolver {
 public:
  explicit LineResolver(std::string_view output) : output_(output) {}

  // `part` is the next token. If the output has no stretches, it may be all of the output.
  void take(std::string_view part) {
    const std::size_t start = offset_in(output_, part);
    // A call of a macro expands on one line. A stretch that is still open has its end in a skipped `#if` branch.
    if (contains(output_.substr(end_of_last_, start - end_of_last_), "\n")) stretches_.clear();
    end_of_last_ = start + part.size();
    for (std::size_t at = part.find(kPrefix); at != std::string_view::npos; at = part.find(kPrefix, at + 1)) {
      const std::size_t end = part.find('_', at + kPrefix.size());
      if (end != std::string_view::npos) resolve(part.substr(at, end + 1 - at), part);
    }
  }

  std::string finish() { return std::move(result_.append(output_.substr(copied_))); }

 private:
  void resolve(std::string_view mark, std::string_view token) {
    const char kind = mark[kPrefix.size()];
    const std::string_view digits = mark.substr(kPrefix.size() + 1, mark.size() - kPrefix.size() - 2);
    const std::optional<std::size_t> line = parse_unsigned(digits);
    const std::size_t at = offset_in(output_, mark);
    if (!line || at < copied_) return;
    result_.append(output_.substr(copied_, at - copied_));
    copied_ = at + mark.size();

    const bool is_inside_token = mark.size() < token.size();
    const bool has_own_space_after = kind == kOpening || kind == kSeparating;
    if (is_inside_token && has_own_space_after && output_.substr(copied_).starts_with(' ')) ++copied_;
    if (kind == kOpening) {
      stretches_.push_back(*line);
    } else if (kind == kClosing || kind == kSeparating) {
      if (!stretches_.empty() && stretches_.back() == *line) stretches_.pop_back();
      if (is_inside_token && result_.ends_with(' ')) result_.pop_back();
    } else if (kind == kValue && result_.ends_with('0')) {
      result_.pop_back();
      result_ += std::to_string(stretches_.empty() ? *line : stretches_.back());
    }
  }

  std::string_view output_;
  std::string result_;
  std::size_t copied_ = 0;
  std::size_t end_of_last_ = 0;
  // The lines of the stretches that are open, with the innermost last.
  std::vector<std::size_t> stretches_;
};

std::string with_lines_resolved(std::string_view output) {
  LineResolver resolver(output);
  // Most sources have no stretch, and their output may be too large to lex for nothing.
  if (contains(output, fmt::format("{}{}", kPrefix, kOpening))) {
    for_each_token(output, [&](const Token& token) { resolver.take(token.text); });
  } else {
    resolver.take(output);
  }
  return resolver.finish();
}

}  // namespace

std::string opening_line_mark(std::size_t line) { return fmt::format("{}{}{}_ ", kPrefix, kOpening, line); }

std::string closing_line_mark(std::size_t line) { return fmt::format(" {}{}{}_", kPrefix, kClosing, line); }

std::string separating_line_mark(std::size_t line) { return fmt::format(" {}{}{}_ ", kPrefix, kSeparating, line); }

std::string with_line_macro_marked(std::string text) {
  if (!contains(text, kLineMacro)) return text;
  return with_words_renamed(text, [](std::string_view word) { return word == kLineMacro; });
}

std::string mark_definitions() {
  return fmt::format(
      "#define {}\n"
      "#define {} __cukiln_expand_line(__LINE__)\n"
      "#define __cukiln_expand_line(__number) __cukiln_mark_line(__number)\n"
      "#define __cukiln_mark_line(__number) 0{}{}##__number##_\n",
      kNoTokensMark, renamed_line_macro(), kPrefix, kValue);
}

std::string with_marks_resolved(std::string output) {
  if (contains(output, kPrefix)) output = with_lines_resolved(output);
  // These two are left only where `#` or `##` kept them from expanding.
  if (contains(output, renamed_line_macro())) output = replace_all(output, renamed_line_macro(), kLineMacro);
  if (!contains(output, kNoTokensMark)) return output;
  return replace_all(replace_all(output, fmt::format(" {}", kNoTokensMark), ""), kNoTokensMark, "");
}

}  // namespace cukiln
