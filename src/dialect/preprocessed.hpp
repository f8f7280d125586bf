// The preprocessor's output, read into tokens that can be edited and written out again on the same lines.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "source/lexer.hpp"
#include "source/line_marker.hpp"

namespace cukiln {

/// A line of a file, by its virtual path.
struct Position {
  std::string_view path;
  std::size_t line = 0;

  auto operator<=>(const Position&) const = default;
};

/// Changes to the user's tokens, by their indices.
struct TokenEdits {
  explicit TokenEdits(std::size_t token_count) : is_dropped(token_count) {}

  /// Drops the tokens from `begin` to before `end`.
  void drop(std::size_t begin, std::size_t end) {
    std::fill_n(is_dropped.begin() + static_cast<std::ptrdiff_t>(begin), end - begin, true);
  }

  /// Drops those tokens, and puts `text` where the first was.
  void replace(std::size_t begin, std::size_t end, std::string text) {
    drop(begin, end);
    replacements[begin] = std::move(text);
  }

  /// Puts `text` before a token, and after what was put there earlier.
  void insert(std::size_t token, std::string_view text) { insertions[token].append(text).append(" "); }

  std::vector<bool> is_dropped;
  std::map<std::size_t, std::string> insertions;
  /// The text to write in place of a token, whether that is dropped or not.
  std::map<std::size_t, std::string> replacements;
};

/// Gives the path that the compiler is shown for a virtual path.
using ShownPath = std::function<std::string(const std::string&)>;

/// A preprocessed translation unit, in which the user's code is told apart from that of the libraries.
class Preprocessed {
 public:
  explicit Preprocessed(std::string text);
  Preprocessed(const Preprocessed&) = delete;
  Preprocessed& operator=(const Preprocessed&) = delete;

  /// The user's tokens, without directives and `_Pragma`. They include those of libraries that have host code.
  [[nodiscard]] Tokens tokens() const { return tokens_; }
  [[nodiscard]] const Position& position(std::size_t token) const { return lines_[line_indices_[token]]; }

  /// The words of the pragmas that stand before the tokens from `begin` to before `end`.
  [[nodiscard]] std::vector<std::string_view> pragma_words(std::size_t begin, std::size_t end) const;

  /// The alignment that `#pragma pack` sets at a token; 0 if it sets none.
  [[nodiscard]] std::size_t pack_alignment(std::size_t token) const;

  /// Whether the headers that are not among the user's tokens have this word.
  [[nodiscard]] bool library_has(std::string_view word) const { return library_words_.contains(word); }

  /// The name expressions with their macros expanded. They are the lines of `kExpressionsPath`, and are not rendered.
  [[nodiscard]] const std::vector<std::string>& expressions() const { return expressions_; }

  /// The text for the compiler, with `edits` made and each line marked with `path_of` its file. A token that is dropped
  /// takes along the pragmas that speak of it alone, such as `unroll`. Any other pragma stays.
  [[nodiscard]] std::string render(const TokenEdits& edits, const ShownPath& path_of) const;

 private:
  class Reader;

  /// A part of the text, other than the user's tokens, that rendering may change.
  struct EditPoint {
    enum class Kind : std::uint8_t { line_marker, pragma, always_dropped };
    Kind kind;
    std::string_view text;
    /// For a pragma, the index of the next token.
    std::size_t index = 0;
    /// For a line marker, the position of its own line, which is one before the line that it names.
    Position position = {};
  };

  static std::optional<std::string> edited_text(const EditPoint& point, const TokenEdits& edits,
                                                const ShownPath& path_of);

  std::string text_;
  std::vector<Token> tokens_;
  /// The lines that have some of `tokens_`, and for each token the index of its line.
  std::vector<Position> lines_;
  std::vector<std::uint32_t> line_indices_;
  /// In the order of the text.
  std::vector<EditPoint> edit_points_;
  /// These two are by the index of the token after the pragma.
  std::multimap<std::size_t, std::string_view> pragma_words_;
  std::map<std::size_t, std::size_t> pack_alignments_;
  std::unordered_set<std::string_view> library_words_;
  /// Holds the text of each `Position::path`.
  std::set<std::string> paths_;
  std::vector<std::string> expressions_;
};

/// The name of the lines that are added to the source to have the macros in name expressions expanded. Each starts with
/// `kExpressionMark`.
inline constexpr std::string_view kExpressionsPath = "/<cukiln>/expressions";
inline constexpr std::string_view kExpressionMark = "__cukiln_expression";

}  // namespace cukiln
