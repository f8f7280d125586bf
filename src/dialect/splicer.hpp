// Builds a copy of a text in which some of its parts are replaced.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "source/lexer.hpp"

namespace cukiln {

class Splicer {
 public:
  explicit Splicer(std::string_view text) : text_(text) {}

  /// `part` is a view into the text that is not empty, and lies after the parts that were replaced before.
  void replace(std::string_view part, std::string_view replacement) {
    const std::size_t at = offset_in(text_, part);
    result_.append(text_.substr(copied_, at - copied_)).append(replacement);
    copied_ = at + part.size();
  }

  /// Nothing if no part was replaced.
  std::optional<std::string> finish() {
    if (copied_ == 0) return std::nullopt;
    return std::move(result_.append(text_.substr(copied_)));
  }

 private:
  std::string_view text_;
  std::string result_;
  std::size_t copied_ = 0;
};

}  // namespace cukiln
