// What the parts of the preprocessor pass to each other: tokens, and the error that stops a run.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln::pp {

struct Macro;

/// All that is known of one identifier.
struct Name {
  /// Null if it is not a macro.
  const Macro* macro = nullptr;
  /// Whether its own expansion is being read, in which it does not expand again.
  bool is_disabled = false;
};

struct Token {
  enum class Kind : std::uint8_t {
    word,
    literal,
    symbol,
    /// These two have no text. They stand around what replaced a macro or a parameter, and only decide about spaces.
    replacement_start,
    replacement_end,
    /// An empty operand of `##`.
    placemarker,
    /// The end of a directive, of an argument or of a file.
    end,
  };

  std::string_view text = {};
  /// Only a word has one.
  Name* name = nullptr;
  /// For a token that comes from a macro, the line of that macro's name.
  std::uint32_t line = 0;
  /// The blanks before the first token of a line.
  std::uint16_t indent = 0;
  Kind kind = Kind::end;
  bool has_space_before : 1 = false;
  /// It named a macro inside that macro's own expansion, and so never expands.
  bool is_painted : 1 = false;
  bool is_from_macro : 1 = false;
  bool is_pasted : 1 = false;
  /// It is the comma of a `, ##__VA_ARGS__` whose arguments were given, but empty.
  bool is_idle_comma : 1 = false;
  /// It comes from an imitated macro, or is a string that `#` has made of such a token.
  bool is_imitated : 1 = false;
  /// `#` has made it of tokens that had come through another macro, or of none.
  bool is_string_of_expansion : 1 = false;

  [[nodiscard]] bool is(std::string_view spelling) const { return text == spelling; }
  [[nodiscard]] bool is_word() const { return kind == Kind::word; }
  [[nodiscard]] bool is_end() const { return kind == Kind::end; }
  [[nodiscard]] bool is_hash() const { return is("#") || is("%:"); }
  [[nodiscard]] bool is_padding() const { return kind == Kind::replacement_start || kind == Kind::replacement_end; }
};

using Tokens = std::span<const Token>;
using TokenList = std::vector<Token>;

/// The padding before the tokens that take the place of `replaced`.
inline Token start_of_replacement(const Token& replaced) {
  return {.line = replaced.line,
          .indent = replaced.indent,
          .kind = Token::Kind::replacement_start,
          .has_space_before = replaced.has_space_before};
}

inline constexpr Token kEndOfReplacement{.kind = Token::Kind::replacement_end};

/// Follows a run of tokens, and says which have a space before them. The space before a macro or a parameter passes to
/// the first token that replaces it.
class Spacing {
 public:
  void take_padding(const Token& padding) {
    if (padding.kind == Token::Kind::replacement_start && pending_ == Pending::nothing)
      pending_ = padding.has_space_before ? Pending::space : Pending::no_space;
    if (padding.kind == Token::Kind::replacement_end && pending_ == Pending::no_space) pending_ = Pending::nothing;
  }

  /// Returns whether a space goes before `token`, which is no padding.
  bool take(const Token& token) {
    const bool has_space = pending_ == Pending::nothing ? token.has_space_before : pending_ == Pending::space;
    pending_ = Pending::nothing;
    return has_space;
  }

 private:
  enum class Pending : std::uint8_t { nothing, space, no_space };
  Pending pending_ = Pending::nothing;
};

/// The text of `tokens`, with one space wherever they have any between them.
std::string spelling_of(Tokens tokens);

/// A line that a message is about.
struct Place {
  std::string_view path;
  std::uint32_t line = 0;
  std::string_view text;
};

/// A fault in the source.
class SourceError : public std::runtime_error {
 public:
  /// With no `place`, it is on the line that is being read.
  explicit SourceError(const std::string& message, std::optional<Place> place = std::nullopt)
      : std::runtime_error(message), place_(place) {}

  [[nodiscard]] const std::optional<Place>& place() const { return place_; }

 private:
  std::optional<Place> place_;
};

}  // namespace cukiln::pp
