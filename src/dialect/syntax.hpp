// The structure that C++ tokens have without their meaning: brackets, lists and statements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "source/lexer.hpp"

namespace cukiln {

/// The tokens from `begin` to before `end`, by their indices.
struct TokenRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] bool contains(std::size_t token) const { return begin <= token && token < end; }
};

/// Each question may be asked of any index, also of one before the start or past the end of the tokens.
class Syntax {
 public:
  explicit Syntax(Tokens tokens);

  [[nodiscard]] std::size_t size() const { return tokens_.size(); }
  [[nodiscard]] std::string_view text(std::size_t i) const { return i < size() ? tokens_[i].text : ""; }
  [[nodiscard]] bool is(std::size_t i, std::string_view spelling) const { return text(i) == spelling; }
  [[nodiscard]] bool is_any(std::size_t i, std::initializer_list<std::string_view> spellings) const;
  [[nodiscard]] bool is_word(std::size_t i) const { return i < size() && tokens_[i].is_word(); }
  [[nodiscard]] bool is_literal(std::size_t i) const { return i < size() && tokens_[i].kind == Token::Kind::literal; }

  /// A word that is no keyword.
  [[nodiscard]] bool is_name(std::size_t i) const { return is_word(i) && !is_keyword(text(i)); }

  /// `int`, `unsigned`, `auto` and their like.
  [[nodiscard]] bool is_type_keyword(std::size_t i) const;

  /// Whether a `.` or a `->` stands before a name.
  [[nodiscard]] bool is_member(std::size_t name) const;

  /// Whether no space stands between a token and the next.
  [[nodiscard]] bool touches_next(std::size_t i) const;

  [[nodiscard]] bool has(TokenRange range, std::string_view spelling) const;

  /// The token after the one at `i`, or if that opens a bracket, after the one that closes it. This takes no search.
  [[nodiscard]] std::size_t after(std::size_t i) const { return i < size() ? after_[i] : size(); }

  /// The first token from `i` on that is one of `spellings` and lies in no bracket that opens on the way; else `end`.
  [[nodiscard]] std::size_t find(std::size_t i, std::size_t end,
                                 std::initializer_list<std::string_view> spellings) const;

  /// The parameters or the template arguments in the list that opens at `open`. Each `<` after a name is taken to open
  /// template arguments.
  [[nodiscard]] std::vector<TokenRange> items(std::size_t open) const;

  /// A parameter without its default argument, and without its name if that comes last.
  [[nodiscard]] TokenRange type_of_parameter(TokenRange parameter) const;

  /// The tokens on one line, with a space wherever the source has any.
  [[nodiscard]] std::string text_of(TokenRange range) const;

  /// The statements of the block that opens at `brace`.
  [[nodiscard]] std::vector<TokenRange> statements(std::size_t brace) const;

  /// The preprocessor turns `__device__` into `__attribute__((device))`. Whether such an attribute starts at `i`.
  [[nodiscard]] bool is_attribute(std::size_t i, std::string_view name) const;

  /// The first token from `i` on that is no part of an `__attribute__((...))`.
  [[nodiscard]] std::size_t after_attributes(std::size_t i) const;

 private:
  [[nodiscard]] std::size_t after_statement(std::size_t i, std::size_t end) const;

  Tokens tokens_;
  std::vector<std::uint32_t> after_;
};

/// `packed` for the attribute `__packed__`.
std::string_view plain_attribute_name(std::string_view name);

/// `__attribute__((device))` and its like have this many tokens.
inline constexpr std::size_t kAttributeLength = 6;

}  // namespace cukiln
