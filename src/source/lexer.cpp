// The lexer knows just enough C++ to find where comments, literals and directives end, so that what is inside them is
// never taken for code.
#include "source/lexer.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <unordered_set>

#include "util/text.hpp"

namespace cukiln {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr auto kWordCharacters = [] {
  std::array<bool, 256> table{};
  for (std::size_t c = 0; c < table.size(); ++c)
    table[c] =
        (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '$' || c >= 0x80;
  return table;
}();

bool is_word_character(char c) { return kWordCharacters[static_cast<unsigned char>(c)]; }

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  template <class Visit>
  void run(const Visit& visit) {
    while (at_ < text_.size()) run_over_line(visit);
  }

  // Only a block comment or a raw string can hide the start of a line. So a line that begins neither, and has no `#`,
  // can be passed over unread.
  template <class Visit>
  void run_over_directives(const Visit& visit) {
    std::array marks{Mark{"#", 0}, Mark{"/*", 1}, Mark{"R\"", 0}};
    for (Mark& mark : marks) mark.find_from(0, text_);
    for (;;) {
      const std::size_t nearest = std::ranges::min_element(marks, {}, &Mark::position)->position;
      if (nearest == std::string_view::npos) return;
      at_ = start_of_line(nearest);
      run_over_line([&](const Token& token) {
        if (token.kind == Token::Kind::directive) visit(token);
      });
      for (Mark& mark : marks) {
        if (mark.position < at_) mark.find_from(at_, text_);
      }
    }
  }

  Token first() {
    const Token::Kind kind = token();
    return {kind, text_.substr(0, at_)};
  }

 private:
  // The next place where some text stands.
  struct Mark {
    std::string_view text;
    // Which of its characters is the rarest in C++, and so is the one to search for.
    std::size_t rarest;
    std::size_t position = 0;

    void find_from(std::size_t start, std::string_view whole) {
      position = whole.find(text[rarest], start + rarest);
      while (position != std::string_view::npos && !whole.substr(position - rarest).starts_with(text))
        position = whole.find(text[rarest], position + 1);
      if (position != std::string_view::npos) position -= rarest;
    }
  };

  // Reads up to the start of the next line that no comment, raw string or backslash joins to this one.
  template <class Visit>
  void run_over_line(const Visit& visit) {
    for (bool starts_line = true; skip_blanks(), peek() != '\n'; starts_line = false) {
      const std::size_t start = at_;
      const Token::Kind kind = starts_line && peek() == '#' ? directive() : token();
      visit(Token{kind, text_.substr(start, at_ - start)});
    }
    ++at_;
  }

  // The start of the line that has `position`, with the lines that backslashes join to it; `at_` at the earliest.
  [[nodiscard]] std::size_t start_of_line(std::size_t position) const {
    const auto follows_line_end = [&] {
      return text_[position - 1] == '\n' && (position < 2 || text_[position - 2] != '\\');
    };
    while (position > at_ && !follows_line_end()) --position;
    return position;
  }

  // Past the end, the text reads as line breaks, which end every token.
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\n';
  }

  void skip_past(std::string_view end, std::size_t from) {
    const std::size_t found = text_.find(end, from);
    at_ = found == std::string_view::npos ? text_.size() : found + end.size();
  }

  // Moves past one character, or past a backslash and the character that it escapes.
  void step() { at_ = std::min(at_ + (peek() == '\\' ? 2 : 1), text_.size()); }

  // Skips spaces, comments and line continuations, but not the end of a line.
  void skip_blanks() {
    while (at_ < text_.size()) {
      const char c = peek();
      if (c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v' || (c == '\\' && peek(1) == '\n')) {
        step();
      } else if (c == '/' && peek(1) == '*') {
        skip_past("*/", at_ + 2);
      } else if (c == '/' && peek(1) == '/') {
        while (at_ < text_.size() && (peek() != '\n' || text_[at_ - 1] == '\\')) ++at_;
      } else {
        return;
      }
    }
  }

  Token::Kind directive() {
    std::size_t end = ++at_;
    while (skip_blanks(), peek() != '\n') {
      token();
      end = at_;
    }
    at_ = end;
    return Token::Kind::directive;
  }

  Token::Kind token() {
    const char c = peek();
    if (is_digit(c) || (c == '.' && is_digit(peek(1)))) return number();
    if (c == '"' || c == '\'') return quoted();
    if (is_word_character(c)) return word();
    at_ += c == ':' && peek(1) == ':' ? 2 : 1;
    return Token::Kind::symbol;
  }

  Token::Kind number() {
    for (++at_;; ++at_) {
      const char c = peek();
      const bool is_sign = (c == '+' || c == '-') && contains("eEpP", text_.substr(at_ - 1, 1));
      const bool is_separator = c == '\'' && is_word_character(peek(1));
      if (!is_word_character(c) && c != '.' && !is_sign && !is_separator) break;
    }
    return Token::Kind::literal;
  }

  Token::Kind quoted() {
    const char quote = text_[at_++];
    while (peek() != quote && peek() != '\n') step();
    if (peek() == quote) ++at_;
    return Token::Kind::literal;
  }

  // A word, or a literal with a prefix, such as `L"text"` or `R"x(text)x"`.
  Token::Kind word() {
    const std::size_t start = at_;
    while (is_word_character(peek())) ++at_;
    if (peek() != '"' && peek() != '\'') return Token::Kind::word;
    std::string_view prefix = text_.substr(start, at_ - start);
    const bool is_raw = prefix.ends_with('R') && peek() == '"';
    if (is_raw) prefix.remove_suffix(1);
    if (!has(std::array{"", "L", "u", "U", "u8"}, prefix)) return Token::Kind::word;
    return is_raw ? raw_string() : quoted();
  }

  Token::Kind raw_string() {
    constexpr std::size_t kLongestDelimiter = 16;
    const std::size_t length = text_.substr(at_ + 1, kLongestDelimiter + 1).find('(');
    if (length == std::string_view::npos) return quoted();
    skip_past(")" + std::string(text_.substr(at_ + 1, length)) + "\"", at_ + length + 2);
    return Token::Kind::literal;
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

std::vector<Token> lex(std::string_view text) {
  std::vector<Token> tokens;
  Lexer(text).run([&](const Token& token) { tokens.push_back(token); });
  return tokens;
}

void for_each_token(std::string_view text, const std::function<void(const Token&)>& visit) { Lexer(text).run(visit); }

Token first_token(std::string_view text) { return Lexer(text).first(); }

void for_each_directive(std::string_view text, const std::function<void(const Token&)>& visit) {
  Lexer(text).run_over_directives(visit);
}

void for_each_word(std::string_view text, const std::function<void(std::string_view)>& visit) {
  const auto visit_if_word = [&](const Token& token) {
    if (token.is_word()) visit(token.text);
  };
  for_each_token(text, [&](const Token& token) {
    if (token.kind == Token::Kind::directive) std::ranges::for_each(lex_directive(token), visit_if_word);
    visit_if_word(token);
  });
}

std::size_t closing_bracket(Tokens tokens, std::size_t open) {
  int depth = 0;
  for (std::size_t i = open; i < tokens.size(); ++i) {
    if (tokens[i].kind != Token::Kind::symbol) continue;
    if (opens_bracket(tokens[i])) ++depth;
    if ((tokens[i].is(")") || tokens[i].is("]") || tokens[i].is("}")) && --depth == 0) return i;
  }
  return tokens.size();
}

bool is_keyword(std::string_view word) {
  static const auto* const keywords = [] {
    const auto words = split(
        "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class "
        "co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype "
        "default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline "
        "int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public "
        "register reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch "
        "template this thread_local throw true try typedef typeid typename union unsigned using virtual void volatile "
        "wchar_t while xor xor_eq",
        " ");
    return new std::unordered_set<std::string_view>(words.begin(), words.end());
  }();
  return keywords->contains(word);
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) && std::ranges::all_of(text, is_word_character);
}

}  // namespace cukiln
