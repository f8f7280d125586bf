// Splits C++ text into tokens. Whatever cukiln learns from source text itself, it learns from these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace cukiln {

/// A piece of C++ text, before preprocessing.
struct Token {
  enum class Kind : std::uint8_t {
    word,       ///< an identifier or a keyword
    literal,    ///< a number, string or character
    symbol,     ///< one character of punctuation, or `::`
    directive,  ///< a whole preprocessor line, from its `#`
  };

  Kind kind;
  /// A part of the text that was lexed.
  std::string_view text;

  [[nodiscard]] bool is(std::string_view spelling) const { return text == spelling; }
  [[nodiscard]] bool is_word() const { return kind == Kind::word; }
};

using Tokens = std::span<const Token>;

/// Splits any text into tokens, leaving out spaces and comments. It never fails: an open literal ends with its line,
/// and an open comment with the text.
std::vector<Token> lex(std::string_view text);

/// Visits the tokens that `lex` would give, without keeping them: they take many times the memory of their text.
void for_each_token(std::string_view text, const std::function<void(const Token&)>& visit);

/// The token that starts `text`, which must not start with a blank or a comment. A `#` is only a symbol here.
Token first_token(std::string_view text);

/// Visits only the directives among those tokens, which is many times faster.
void for_each_directive(std::string_view text, const std::function<void(const Token&)>& visit);

/// Visits only the words among those tokens, and those in the directives.
void for_each_word(std::string_view text, const std::function<void(std::string_view)>& visit);

/// The tokens of a directive, after its `#`.
inline std::vector<Token> lex_directive(const Token& directive) { return lex(directive.text.substr(1)); }

/// Where `part`, which is a view into `text`, starts in it.
inline std::size_t offset_in(std::string_view text, std::string_view part) {
  return static_cast<std::size_t>(part.data() - text.data());
}

/// The index of the `)`, `]` or `}` that closes the bracket at `open`, or the count of tokens if there is none.
std::size_t closing_bracket(Tokens tokens, std::size_t open);

inline bool opens_bracket(const Token& token) { return token.is("(") || token.is("[") || token.is("{"); }

/// Whether C++ reserves this word.
bool is_keyword(std::string_view word);

/// Whether the whole of `text` is one identifier.
bool is_identifier(std::string_view text);

}  // namespace cukiln
