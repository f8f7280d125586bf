// source/lexer.hpp finds where words and literals end. The preprocessor also needs whole operators, and lines.
#include "preprocessor/scanner.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "source/lexer.hpp"
#include "util/text.hpp"

namespace cukiln::pp {
namespace {

constexpr std::string_view kJoin = "\\\n";

// An operator comes before any other that it starts with.
constexpr auto kLongOperators = std::to_array<std::string_view>(
    {"::", "##", "&&", "||", "==", "!=", "<<=", ">>=", "<<", ">>", "<=",  ">=", "->*",  "->",
     "++", "--", "+=", "-=", "*=", "/=", "%=",  "&=",  "|=", "^=", "...", ".*", "%:%:", "%:"});

std::size_t length_of_operator(std::string_view text) {
  constexpr std::string_view kSecondCharacters = ":#&|=<>+-.*";
  if (text.size() < 2 || kSecondCharacters.find(text[1]) == std::string_view::npos) return 1;
  const auto* found =
      std::ranges::find_if(kLongOperators, [&](std::string_view name) { return text.starts_with(name); });
  return found == kLongOperators.end() ? 1 : found->size();
}

bool is_raw_string(std::string_view literal) {
  const std::size_t quote = literal.find('"');
  return quote != std::string_view::npos && quote > 0 && literal[quote - 1] == 'R';
}

}  // namespace

JoinedText::JoinedText(std::string written) {
  std::size_t copied = 0;
  for (std::size_t at = written.find(kJoin); at != std::string::npos; at = written.find(kJoin, copied)) {
    if (joins.empty()) text.reserve(written.size());
    text.append(written, copied, at - copied);
    joins.push_back(text.size());
    copied = at + kJoin.size();
  }
  if (joins.empty()) {
    text = std::move(written);
  } else {
    text.append(written, copied);
  }
}

Token token_at_start(std::string_view text) {
  const cukiln::Token first = first_token(text);
  if (first.is_word()) return {.text = first.text, .kind = Token::Kind::word};
  if (first.kind == cukiln::Token::Kind::symbol)
    return {.text = text.substr(0, length_of_operator(text)), .kind = Token::Kind::symbol};
  // The suffix of a user's literal is a part of it. Any other word there may be a macro, as in `"%"PRId64`.
  std::size_t length = first.text.size();
  if (text.substr(length).starts_with('_') && !text.substr(length).starts_with("__"))
    length += first_token(text.substr(length)).text.size();
  return {.text = text.substr(0, length), .kind = Token::Kind::literal};
}

Token Scanner::next_in_line() {
  const std::size_t start = at_;
  const bool is_first = is_at_line_start();
  skip_blanks();
  if (is_at_line_end()) return {};
  Token token = token_at_start(text_.substr(at_));
  // In `operator""h`, the suffix is no macro.
  if (token.is("\"\"") && trim(text_.substr(line_start_, at_ - line_start_)).ends_with("operator"))
    token.text = text_.substr(at_, text_.find_first_of(" (\n", at_) - at_);
  token.line = line();
  token.has_space_before = is_first || at_ != start;
  if (is_first) {
    const std::size_t blanks = text_.find_first_not_of(" \t", start) - start;
    token.indent = static_cast<std::uint16_t>(std::min<std::size_t>(blanks, std::numeric_limits<std::uint8_t>::max()));
  }
  if (token.kind == Token::Kind::literal && is_raw_string(token.text)) {
    const std::string_view joined = token.text;
    if (!joined.ends_with('"') && at_ + joined.size() == text_.size()) throw SourceError("this raw string has no end");
    token.text = as_written(joined);
    move_over(joined);
  } else {
    at_ += token.text.size();
  }
  return token;
}

std::optional<std::string_view> Scanner::header_name() {
  skip_blanks();
  if (is_at_line_end() || (text_[at_] != '<' && text_[at_] != '"')) return std::nullopt;
  const std::size_t end = text_.find_first_of(text_[at_] == '<' ? ">\n" : "\"\n", at_ + 1);
  if (end == std::string_view::npos || text_[end] == '\n') return std::nullopt;
  const std::string_view name = text_.substr(at_, end + 1 - at_);
  at_ = end + 1;
  return name;
}

// Only a comment or a literal can hide the end of a line, and most lines have neither.
void Scanner::skip_rest_of_line() {
  const std::string_view rest = text_.substr(at_, text_.find('\n', at_) - at_);
  if (!contains(rest, "/*") && !contains(rest, "\"")) {
    at_ += rest.size();
    return;
  }
  while (!next_in_line().is_end()) {
  }
}

bool Scanner::start_next_line() {
  if (at_ == text_.size()) return false;
  line_start_ = ++at_;
  ++breaks_;
  return true;
}

bool Scanner::is_at_parenthesis() const {
  Scanner ahead = *this;
  for (ahead.skip_blanks(); ahead.is_at_line_end(); ahead.skip_blanks()) {
    if (!ahead.start_next_line()) return false;
  }
  return text_[ahead.at_] == '(';
}

std::uint32_t Scanner::line() {
  const std::vector<std::size_t>& joins = source_->joins;
  while (joins_ < joins.size() && joins[joins_] <= at_) ++joins_;
  return 1 + breaks_ + joins_;
}

std::string_view Scanner::text_of_line() const {
  return text_.substr(line_start_, text_.find('\n', line_start_) - line_start_);
}

void Scanner::skip_blanks() {
  while (at_ < text_.size()) {
    const char letter = text_[at_];
    if (letter == ' ' || letter == '\t' || letter == '\r' || letter == '\f' || letter == '\v') {
      ++at_;
    } else if (letter == '/' && text_.substr(at_).starts_with("//")) {
      at_ = std::min(text_.find('\n', at_), text_.size());
    } else if (letter == '/' && text_.substr(at_).starts_with("/*")) {
      const std::size_t end = text_.find("*/", at_ + 2);
      if (end == std::string_view::npos) throw SourceError("comment unclosed at end of file");
      move_over(text_.substr(at_, end + 2 - at_));
    } else {
      return;
    }
  }
}

void Scanner::move_over(std::string_view part) {
  for (std::size_t at = part.find('\n'); at != std::string_view::npos; at = part.find('\n', at + 1)) ++breaks_;
  at_ += part.size();
}

// A backslash at the end of a line is a part of a raw string.
std::string_view Scanner::as_written(std::string_view raw_string) {
  const std::vector<std::size_t>& joins = source_->joins;
  const auto first = std::ranges::upper_bound(joins, at_ + raw_string.find('('));
  const auto last = std::lower_bound(first, joins.end(), at_ + raw_string.size());
  if (first == last) return raw_string;
  std::string& written = source_->raw_strings.emplace_back();
  std::size_t copied = 0;
  for (const std::size_t join : std::span(first, last)) {
    written.append(raw_string.substr(copied, join - at_ - copied)).append(kJoin);
    copied = join - at_;
  }
  return written.append(raw_string.substr(copied));
}

}  // namespace cukiln::pp
