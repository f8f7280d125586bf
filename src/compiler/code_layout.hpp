// A text taken apart into its code, which decides a binary, and the lines on which that code stands.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/source_split.hpp"
#include "dialect/preprocessed.hpp"

namespace cukiln {

/// A preprocessed text is divided into files by its `#line` markers. A source is all one file.
enum class TextForm : std::uint8_t { source, preprocessed };

/// It refers to the text that it is made from.
class CodeLayout {
 public:
  /// `main_path` is what the compiler's messages call the source.
  CodeLayout(std::string_view text, TextForm form, std::string_view main_path);

  [[nodiscard]] TextForm form() const { return form_; }

  /// The tokens in their files, with one space or one line break wherever the text has more, or has comments.
  [[nodiscard]] const std::string& code() const { return code_; }

  /// Where each line of `code` stands.
  [[nodiscard]] const std::vector<Position>& lines() const { return lines_; }

  /// Whether `code` and `lines` may not tell all: the code asks for its own position, as `std::source_location` does,
  /// or a source numbers its lines itself.
  [[nodiscard]] bool depends_on_positions() const { return depends_on_positions_; }

  /// Splits a preprocessed text where its libraries end. Nothing if there is no such place between declarations.
  [[nodiscard]] std::optional<SourceSplit> split_after_libraries() const;

 private:
  /// The text from one marker to the next, if it has any code.
  struct Section {
    std::string_view path;
    std::string_view text;
    /// Whether it follows a whole declaration that lies outside all brackets.
    bool starts_declaration = false;
  };

  class Reader;

  [[nodiscard]] bool is_main(const Section& section) const;
  [[nodiscard]] std::size_t first_section_of_tail() const;

  TextForm form_;
  std::string_view main_path_;
  std::string code_;
  std::vector<Position> lines_;
  std::vector<Section> sections_;
  bool depends_on_positions_ = false;
};

}  // namespace cukiln
