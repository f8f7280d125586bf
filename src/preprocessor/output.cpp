// A macro's whole expansion stands on the line of its name. A `#line` marks each new file, and each longer gap.
#include "preprocessor/output.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/limits.hpp"
#include "source/line_marker.hpp"
#include "util/text.hpp"

namespace cukiln::pp {
namespace {

// Whether two tokens might be read as others with no space between them. They cannot if that is how they were written.
bool might_fuse(const Token& left, const Token& right) {
  constexpr std::string_view kLoners = "(){}[],;";
  const auto is_loner = [&](const Token& token) { return token.text.size() == 1 && contains(kLoners, token.text); };
  if (left.text.data() + left.text.size() == right.text.data() || is_loner(left) || is_loner(right)) return false;
  const bool has_word = left.is_word() || right.is_word();
  return !has_word || (left.kind != Token::Kind::symbol && right.kind != Token::Kind::symbol);
}

// NVRTC drops a comma before empty variable arguments where g++ keeps it. A source that was written for NVRTC may rely
// on that, so the comma goes wherever no program could have one.
bool cannot_follow_comma(const Token& token) {
  return token.is(")") || token.is("]") || token.is(",") || token.is(";") || token.text.starts_with('>');
}

}  // namespace

void Output::set_file(std::string_view path) {
  path_ = path;
  is_path_marked_ = false;
}

void Output::write(const Token& token) {
  if (token.is_padding()) {
    spacing_.take_padding(token);
    if (token.kind == Token::Kind::replacement_start && (!start_ || start_->line != token.line)) start_ = token;
    return;
  }
  if (last_.is_idle_comma && cannot_follow_comma(token)) text_[last_offset_] = ' ';
  move_to(token.line, start_ && start_->line == token.line ? start_->indent : token.indent);
  // The compiler would take it for a directive.
  if (last_.is_end() && token.is_hash()) throw SourceError("\"#\" not expected here");
  if (spacing_.take(token) || (!last_.is_end() && might_fuse(last_, token))) {
    if (!last_.is_end()) text_ += ' ';
  }
  last_offset_ = text_.size();
  text_ += token.text;
  if (token.kind == Token::Kind::literal) line_ += static_cast<std::uint32_t>(std::ranges::count(token.text, '\n'));
  last_ = token;
  start_.reset();
  if (text_.size() > limits::kPreprocessedBytes)
    throw SourceError(fmt::format("the preprocessed source is larger than {}", size_text(limits::kPreprocessedBytes)));
}

void Output::write_directive(std::uint32_t line, std::string_view text) {
  end_line();
  move_to(line, 0);
  text_.append(text).append("\n");
  ++line_;
}

std::string Output::finish() {
  end_line();
  return std::move(text_);
}

void Output::move_to(std::uint32_t line, std::size_t indent) {
  constexpr std::uint32_t kLongestGap = 8;
  if (is_path_marked_ && line == line_ && !last_.is_end()) return;
  end_line();
  if (is_path_marked_ && line >= line_ && line - line_ <= kLongestGap) {
    text_.append(line - line_, '\n');
  } else {
    text_ += line_marker(line, path_);
  }
  is_path_marked_ = true;
  line_ = line;
  text_.append(indent, ' ');
}

void Output::end_line() {
  if (last_.is_end()) return;
  text_ += '\n';
  ++line_;
  last_ = {};
}

}  // namespace cukiln::pp
