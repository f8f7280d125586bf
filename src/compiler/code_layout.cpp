// One pass over the tokens gives all of it, since a preprocessed text can have a million of them.
#include "compiler/code_layout.hpp"

#include <algorithm>
#include <span>

#include "model/virtual_path.hpp"
#include "util/digest.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

bool is_position_builtin(std::string_view word) {
  return word.starts_with("__builtin_") &&
         (word.ends_with("_LINE") || word.ends_with("_COLUMN") || word.ends_with("_source_location"));
}

// What `#line 12 "path"` says of the line after it; nothing for another directive. The path keeps its escapes.
std::optional<Position> read_marker(std::string_view directive) {
  constexpr std::string_view kStart = "#line ";
  const std::size_t quote = directive.find(" \"");
  if (!directive.starts_with(kStart) || quote == std::string_view::npos || !directive.ends_with('"'))
    return std::nullopt;
  const auto line = parse_unsigned(directive.substr(kStart.size(), quote - kStart.size()));
  if (!line) return std::nullopt;
  return Position{.path = directive.substr(quote + 2, directive.size() - quote - 3), .line = *line};
}

// `#line 12` or `# 12`, but for the one that cukiln adds after a source.
bool renumbers_source(const Token& directive) {
  const std::vector<Token> words = lex_directive(directive);
  const bool renumbers = !words.empty() && (words.front().is("line") || !words.front().is_word());
  return renumbers && !read_marker(directive.text).value_or(Position()).path.starts_with(kProbePath);
}

}  // namespace

class CodeLayout::Reader {
 public:
  Reader(CodeLayout& layout, std::string_view text, TextForm form)
      : layout_(layout), text_(text), form_(form), here_{.path = layout.main_path_, .line = 1} {}

  void read(const Token& token) {
    const std::size_t start = offset_in(text_, token.text);
    const std::string_view gap = text_.substr(end_of_token_, start - end_of_token_);
    const auto line_breaks = static_cast<std::size_t>(std::ranges::count(gap, '\n'));
    here_.line += line_breaks;
    end_of_token_ = start + token.text.size();

    const bool is_directive = token.kind == Token::Kind::directive;
    if (const auto marker = is_directive && form_ == TextForm::preprocessed ? read_marker(token.text) : std::nullopt) {
      start_section(start);
      here_ = {.path = marker->path, .line = marker->line - 1};
      return;
    }
    if (is_directive && renumbers_source(token)) layout_.depends_on_positions_ = true;
    if (line_breaks > 0 || layout_.lines_.empty()) {
      start_line();
    } else if (!gap.empty()) {
      // A backslash at the end of a line is a line break, and so is never taken for a space.
      layout_.code_ += ' ';
    }
    // A line break in a comment ends no line, so it decides whether a `#` starts a directive.
    if (is_directive) layout_.code_ += '\r';
    if (line_breaks > 0 && contains(gap, "\\\n")) layout_.code_ += gap;
    layout_.code_ += token.text;
    note(token);
  }

  // Ends the section that is being read.
  void start_section(std::size_t start) {
    section_.text = text_.substr(section_start_, start - section_start_);
    if (section_has_code_) layout_.sections_.push_back(section_);
    section_start_ = start;
    section_has_code_ = false;
  }

 private:
  void start_line() {
    const bool is_in_new_file = layout_.lines_.empty() || layout_.lines_.back().path != here_.path;
    if (is_in_new_file) layout_.code_.append("\n\f").append(here_.path);
    layout_.code_ += '\n';
    layout_.lines_.push_back(here_);
  }

  void note(const Token& token) {
    if (!section_has_code_) {
      // In `int table[] = {1, 2}` followed by `;`, a closing brace does not end the declaration.
      const bool continues = token.kind == Token::Kind::symbol;
      section_ = {.path = here_.path, .starts_declaration = depth_ == 0 && is_after_end_ && !continues};
      section_has_code_ = true;
    }
    if (token.kind == Token::Kind::word) {
      is_after_end_ = false;
      if (is_position_builtin(token.text)) layout_.depends_on_positions_ = true;
    } else if (token.kind == Token::Kind::symbol) {
      const char symbol = token.text.front();
      if (symbol == '{' || symbol == '(') ++depth_;
      if (symbol == '}' || symbol == ')') --depth_;
      is_after_end_ = symbol == '}' || symbol == ';';
    } else {
      here_.line += static_cast<std::size_t>(std::ranges::count(token.text, '\n'));
    }
  }

  CodeLayout& layout_;
  std::string_view text_;
  TextForm form_;
  Position here_;
  std::size_t end_of_token_ = 0;
  Section section_;
  std::size_t section_start_ = 0;
  bool section_has_code_ = false;
  int depth_ = 0;
  /// Whether the last token may have ended a declaration.
  bool is_after_end_ = true;
};

CodeLayout::CodeLayout(std::string_view text, TextForm form, std::string_view main_path)
    : form_(form), main_path_(main_path) {
  // A trigraph can continue a comment.
  depends_on_positions_ = form == TextForm::source && contains(text, "?\?/");
  code_.reserve(text.size());
  Reader reader(*this, text, form);
  for_each_token(text, [&](const Token& token) { reader.read(token); });
  reader.start_section(text.size());
}

// What cukiln adds after the source changes with it.
bool CodeLayout::is_main(const Section& section) const {
  return section.path == main_path_ || section.path.starts_with(kProbePath);
}

// The headers in the source's own folder are edited along with it, so they are left to the tail while they are small.
std::size_t CodeLayout::first_section_of_tail() const {
  constexpr std::size_t kMostBytesOfOwnHeaders = std::size_t{128} << 10;
  const std::string_view folder = main_path_.substr(0, main_path_.rfind('/') + 1);
  const auto is_beside_source = [&](const Section& section) {
    return section.path.starts_with(folder) && !contains(section.path.substr(folder.size()), "/");
  };
  std::size_t after_headers = sections_.size();
  while (after_headers > 0 && is_main(sections_[after_headers - 1])) --after_headers;

  std::size_t after_libraries = after_headers;
  std::size_t own_header_bytes = 0;
  for (; after_libraries > 0; --after_libraries) {
    const Section& section = sections_[after_libraries - 1];
    if (is_main(section)) continue;
    if (!is_beside_source(section)) break;
    own_header_bytes += section.text.size();
  }
  return own_header_bytes <= kMostBytesOfOwnHeaders ? after_libraries : after_headers;
}

std::optional<SourceSplit> CodeLayout::split_after_libraries() const {
  std::size_t first = first_section_of_tail();
  while (first > 0 && first < sections_.size() && !sections_[first].starts_declaration) --first;
  if (first == 0) return std::nullopt;

  SourceSplit split;
  for (const Section& section : std::span(sections_).first(first)) split.head += section.text;
  for (const Section& section : std::span(sections_).subspan(first)) split.tail += section.text;
  split.head += '\n';
  split.head_key = digest(split.head);
  return split;
}

}  // namespace cukiln
