// The output of the host compiler's preprocessor, as tokens that can be edited and written out again on the same lines.
//
// With torch's headers that is 25 MB of text. So a host view has only the files that are the user's, or that have
// CUDA's attributes or launches, split into tokens. The others pass through as they are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "source/lexer.hpp"

namespace cukiln {

/// Whether a path is that of one of the user's files, and not of a header of the system, CUDA or torch.
using IsUserFile = std::function<bool(const std::string&)>;

/// Changes to the tokens of a `HostText`, by their indices.
struct HostEdits {
  struct Replacement {
    std::size_t end = 0;
    std::string text;
  };

  /// Puts `text` in place of the tokens from `begin` to before `end`. Other edits within those are ignored.
  void replace(std::size_t begin, std::size_t end, std::string text = {}) {
    replacements[begin] = {end, std::move(text)};
  }
  void insert_before(std::size_t token, std::string_view text) { insertions[token] += text; }

  std::map<std::size_t, Replacement> replacements;
  std::map<std::size_t, std::string> insertions;
};

class HostText {
 public:
  struct File {
    /// As the preprocessor printed it.
    std::string path;
    bool is_user = false;
    bool has_tokens = false;
  };

  struct Place {
    /// An index into `files`.
    std::uint32_t file = 0;
    std::uint32_t line = 0;

    auto operator<=>(const Place&) const = default;
  };

  /// Which files are split into tokens.
  enum class Scope : std::uint8_t { user_files, user_and_cuda_files, all_files };

  HostText(std::string text, const IsUserFile& is_user_file, Scope scope);
  HostText(const HostText&) = delete;
  HostText& operator=(const HostText&) = delete;

  [[nodiscard]] std::string_view text() const { return text_; }
  /// Every file that was read. The source is the first.
  [[nodiscard]] const std::vector<File>& files() const { return files_; }
  /// Without directives.
  [[nodiscard]] Tokens tokens() const { return tokens_; }
  [[nodiscard]] const Place& place(std::size_t token) const { return places_[token]; }
  [[nodiscard]] bool is_user(std::size_t token) const { return files_[places_[token].file].is_user; }

  /// These three take any index, even one that has wrapped around below 0.
  [[nodiscard]] bool is(std::size_t i, std::string_view spelling) const {
    return i < tokens_.size() && tokens_[i].text == spelling;
  }
  [[nodiscard]] bool is_any(std::size_t i, std::initializer_list<std::string_view> spellings) const;
  /// Whether it is a word and not a keyword.
  [[nodiscard]] bool is_name(std::size_t i) const;

  /// Whether no space stands between a token and the next.
  [[nodiscard]] bool touches_next(std::size_t i) const;

  /// The directives other than line markers, each with the index of the token after it.
  [[nodiscard]] std::vector<std::pair<std::size_t, std::string_view>> directives() const;

  /// The index of the `(`, `[` or `{` that the bracket at `close` closes; 0 if there is none.
  [[nodiscard]] std::size_t opening_bracket(std::size_t close) const;

  /// The index of the `<` that the `>` at `close` closes; `close` itself if there is none in the statement.
  [[nodiscard]] std::size_t opening_angle(std::size_t close) const;

  /// The tokens from `begin` to before `end`, on one line.
  [[nodiscard]] std::string spelling(std::size_t begin, std::size_t end) const;

  /// The text with `edits` made, and every line where it was.
  [[nodiscard]] std::string render(const HostEdits& edits) const;

  /// A digest of what `render` gives that does not depend on which lines the user's code is on.
  [[nodiscard]] std::string digest_without_lines(const HostEdits& edits) const;

 private:
  /// Text between the tokens.
  struct Passage {
    enum class Kind : std::uint8_t { line_marker, directive, unsplit };
    Kind kind;
    std::string_view text;
    std::size_t next_token = 0;
  };

  /// The text from one line marker to the next.
  struct Chunk {
    std::string_view marker;
    std::string_view text;
    Place start;
  };

  std::vector<Chunk> split_at_markers(const IsUserFile& is_user_file);
  void add_tokens(const Chunk& chunk);
  [[nodiscard]] std::string remains_of(std::size_t begin, std::size_t end) const;

  std::string text_;
  std::vector<File> files_;
  std::vector<Token> tokens_;
  std::vector<Place> places_;
  std::vector<Passage> passages_;
};

}  // namespace cukiln
