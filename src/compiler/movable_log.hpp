// A compiler's log in a form that still holds after the code has moved to other lines.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/code_layout.hpp"
#include "util/codec.hpp"

namespace cukiln {

/// A log with each line number taken out, and replaced by the index of that line among the lines of code.
struct MovableLog {
  /// There is one more text than there are indices, and they alternate.
  std::vector<std::string> texts;
  std::vector<std::uint64_t> indices;

  /// The log for code that stands on `lines`.
  [[nodiscard]] std::string at(std::span<const Position> lines) const;
};

void fields(Is<MovableLog> auto& self, auto&& visit) {
  visit("texts", self.texts);
  visit("indices", self.indices);
}

/// Takes apart NVRTC's `log` about the text of `layout`. Nothing if it names a line of that text which has no code.
std::optional<MovableLog> movable_log(std::string_view log, const CodeLayout& layout);

}  // namespace cukiln
