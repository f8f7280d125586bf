// Reads a file's text as the preprocessor's tokens, line by line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "preprocessor/token.hpp"

namespace cukiln::pp {

/// A text without the backslashes and line breaks that join its lines.
struct JoinedText {
  explicit JoinedText(std::string written);

  std::string text;
  /// The offsets in `text` at which lines were joined.
  std::vector<std::size_t> joins;
  /// Holds the raw strings in which joins have been undone.
  std::deque<std::string> raw_strings;
};

/// The token that starts `text`, with its kind and its text alone. `text` must not be empty.
Token token_at_start(std::string_view text);

/// A place in a text. A copy goes on from the same place.
class Scanner {
 public:
  explicit Scanner(JoinedText& source) : source_(&source), text_(source.text) {}

  /// The next token of this line, with no `name`; an end if there is none.
  Token next_in_line();

  /// Reads `<name>` or `"name"`, if that is next. Inside it, nothing starts a comment or an escape.
  std::optional<std::string_view> header_name();

  void skip_rest_of_line();

  /// Moves from the end of a line to the start of the next. Returns false if there is none.
  bool start_next_line();

  /// Whether the next token is a `(`, on whichever line it is.
  [[nodiscard]] bool is_at_parenthesis() const;

  [[nodiscard]] bool is_at_line_start() const { return at_ == line_start_; }
  [[nodiscard]] std::size_t offset() const { return at_; }

  /// The line of this place in the text as it was written.
  [[nodiscard]] std::uint32_t line();

  /// The text of the line that is being read.
  [[nodiscard]] std::string_view text_of_line() const;

 private:
  [[nodiscard]] bool is_at_line_end() const { return at_ == text_.size() || text_[at_] == '\n'; }
  void skip_blanks();
  void move_over(std::string_view part);
  std::string_view as_written(std::string_view raw_string);

  JoinedText* source_;
  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t line_start_ = 0;
  /// The line breaks and the joins that lie before `at_`.
  std::uint32_t breaks_ = 0;
  std::uint32_t joins_ = 0;
};

}  // namespace cukiln::pp
