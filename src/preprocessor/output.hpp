// Writes tokens out as text, each on the line that it came from.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "preprocessor/token.hpp"

namespace cukiln::pp {

class Output {
 public:
  /// Says which file the next tokens come from. `path` must outlive the output.
  void set_file(std::string_view path);

  /// `token` may be padding.
  void write(const Token& token);

  void write_directive(std::uint32_t line, std::string_view text);

  std::string finish();

 private:
  void move_to(std::uint32_t line, std::size_t indent);
  void end_line();

  std::string text_;
  std::string_view path_;
  /// Whether a `#line` with `path_` has been written.
  bool is_path_marked_ = false;
  std::uint32_t line_ = 0;
  /// The last token of this line; an end if it has none yet.
  Token last_;
  /// The padding that started the outermost replacement since the last token.
  std::optional<Token> start_;
  /// Where `last_` is in the text.
  std::size_t last_offset_ = 0;
  Spacing spacing_;
};

}  // namespace cukiln::pp
