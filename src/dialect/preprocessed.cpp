// The preprocessor's `#line` markers say which file each token came from. The user's tokens are listed for the outline.
// Of the libraries' tokens only the words are noted, and the few that would break the compile are always dropped.
#include "dialect/preprocessed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "model/virtual_path.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// Whether a directive is a pragma on packing or on diagnostics, such as `pack`, `nv_diag_suppress` or `GCC diagnostic`.
bool outlasts_declaration(const Token& directive) {
  const std::vector<Token> words = lex_directive(directive);
  if (words.size() < 2) return false;
  const Token& kind = words[1];
  if (kind.is("pack") || kind.text.starts_with("diag") || kind.text.starts_with("nv_diag")) return true;
  return words.size() > 2 && words[2].is("diagnostic");
}

// The path in a line marker's string literal, where the preprocessor writes unusual bytes in octal.
std::string unquoted(std::string_view literal) {
  std::string text;
  for (std::size_t i = 1; i + 1 < literal.size(); ++i) {
    if (literal[i] != '\\') {
      text += literal[i];
      continue;
    }
    const std::string_view digits = literal.substr(i + 1, 3);
    const bool is_octal = i + 4 < literal.size() && digits.find_first_not_of("01234567") == std::string_view::npos;
    if (is_octal) {
      text += static_cast<char>(std::stoi(std::string(digits), nullptr, 8));
      i += digits.size();
    } else {
      text += literal[++i];
    }
  }
  return text;
}

// The headers that NVRTC includes by itself, and so will include again when it compiles the rendered text.
bool is_builtin_header(std::string_view path) { return path.starts_with("__nv_") || contains(path, "/__nv_"); }

// `int64_t`, `uintptr_t` and their like.
bool is_integer_alias(std::string_view word) {
  if (word.starts_with('u')) word.remove_prefix(1);
  return word.starts_with("int") && word.ends_with("_t");
}

constexpr std::size_t kShortestAlias = 4;

// `typedef long long int64_t;` or `using int64_t = long long;`.
bool declares_integer_alias(Tokens statement) {
  if (statement[0].is("typedef")) return is_integer_alias(statement[statement.size() - 2].text);
  return statement[0].is("using") && is_integer_alias(statement[1].text);
}

}  // namespace

std::string line_marker(std::size_t line, std::string_view path) {
  std::string escaped = replace_all(path, "\\", "\\\\");
  escaped = replace_all(escaped, "\"", "\\\"");
  escaped = replace_all(escaped, "\n", "\\n");
  return fmt::format("#line {} \"{}\"\n", line, escaped);
}

// Fills a new `Preprocessed`, one token at a time.
class Preprocessed::Reader {
 public:
  explicit Reader(Preprocessed& unit) : unit_(unit) {}

  void read(const Token& token) {
    advance_to(token);
    if (!read_line_marker(token)) read_code(token);
    if (token.is("{")) ++brace_depth_;
    if (token.is("}")) --brace_depth_;
    if (!is_toolchain_path(here_.path)) statement_.clear();
  }

 private:
  using Kind = EditPoint::Kind;

  void advance_to(const Token& token) {
    const std::size_t counted = before_.size();
    before_ = std::string_view(unit_.text_).substr(0, offset_in(unit_.text_, token.text));
    here_.line += std::ranges::count(before_.substr(counted), '\n');
  }

  void drop(const Token& token) { unit_.edit_points_.push_back({.kind = Kind::always_dropped, .text = token.text}); }

  // Returns whether the token is `#line 12` or `#line 12 "path"`.
  bool read_line_marker(const Token& token) {
    if (token.kind != Token::Kind::directive) return false;
    const std::vector<Token> words = lex_directive(token);
    if (words.size() < 2 || !words[0].is("line")) return false;
    if (words.size() > 2) here_.path = *unit_.paths_.insert(unquoted(words[2].text)).first;
    here_.line = parse_unsigned(words[1].text).value_or(1) - 1;
    unit_.edit_points_.push_back({.kind = Kind::line_marker, .text = token.text, .position = here_});
    return true;
  }

  void read_code(const Token& token) {
    if (is_builtin_header(here_.path) || token.text.ends_with("nv_hdrstop")) {
      drop(token);
    } else if (here_.path == kExpressionsPath) {
      read_expression_token(token);
    } else if (is_source_path(here_.path)) {
      read_user_token(token);
    } else {
      read_library_token(token);
    }
  }

  void read_expression_token(const Token& token) {
    drop(token);
    if (token.is(kExpressionMark)) {
      unit_.expressions_.emplace_back();
    } else if (!unit_.expressions_.empty()) {
      if (kSpaces.find(before_.back()) != std::string_view::npos) unit_.expressions_.back() += ' ';
      unit_.expressions_.back() += token.text;
    }
  }

  void read_user_token(const Token& token) {
    const std::size_t index = unit_.tokens_.size();
    if (token.kind != Token::Kind::directive) {
      unit_.edit_points_.push_back({.kind = Kind::user_token, .text = token.text, .index = index});
      unit_.tokens_.push_back(token);
      unit_.positions_.push_back(here_);
    } else if (!outlasts_declaration(token)) {
      unit_.edit_points_.push_back({.kind = Kind::pragma, .text = token.text, .index = index});
    }
  }

  void read_library_token(const Token& token) {
    if (token.kind == Token::Kind::directive) return;
    if (token.is_word()) unit_.library_words_.insert(token.text);
    // NVRTC refuses the few functions that Thrust marks as for the host alone, even though nothing calls them.
    if (token.is("host") && contains(here_.path, "/thrust/") && before_.ends_with("__attribute__((")) drop(token);

    if (brace_depth_ > 0 || token.is("typedef") || token.is("using")) statement_.clear();
    statement_.push_back(token);
    if (!token.is(";") || statement_.size() < kShortestAlias) return;
    // Under NVRTC, libcu++ makes the global `int64_t` a `long long`. Under nvcc it is the C library's `long`.
    if (declares_integer_alias(statement_)) drop_statement();
    statement_.clear();
  }

  // The statement may already have edit points among its tokens, such as line markers.
  void drop_statement() {
    std::vector<EditPoint>& points = unit_.edit_points_;
    const auto start_of = [](const EditPoint& point) { return point.text.data(); };
    const auto first = std::ranges::lower_bound(points, statement_.front().text.data(), {}, start_of) - points.begin();
    for (const Token& token : statement_) drop(token);
    std::ranges::sort(points.begin() + first, points.end(), {}, start_of);
    const auto is_same = [](const EditPoint& a, const EditPoint& b) { return a.text.data() == b.text.data(); };
    points.erase(std::unique(points.begin() + first, points.end(), is_same), points.end());
  }

  Preprocessed& unit_;
  // The text before the token that is being read, and the position of that token.
  std::string_view before_;
  Position here_;
  int brace_depth_ = 0;
  // The tokens so far of a statement that a toolchain's header has in the global namespace.
  std::vector<Token> statement_;
};

Preprocessed::Preprocessed(std::string text) : text_(std::move(text)) {
  Reader reader(*this);
  for_each_token(text_, [&](const Token& token) { reader.read(token); });
}

// What to write in place of an edit point; nothing if it stays as it is.
std::optional<std::string> Preprocessed::edited_text(const EditPoint& point, const TokenEdits& edits,
                                                     const ShownPath& path_of) {
  using Kind = EditPoint::Kind;
  if (point.kind == Kind::line_marker)
    return std::string(trim(line_marker(point.position.line + 1, path_of(std::string(point.position.path)))));

  const auto keeping_lines = [&](std::string text) { return text.append(std::ranges::count(point.text, '\n'), '\n'); };
  if (point.kind == Kind::user_token) {
    const auto replacement = edits.replacements.find(point.index);
    if (replacement != edits.replacements.end()) return keeping_lines(replacement->second);
  }
  // A pragma at the end of the text has no next token.
  const bool is_dropped = point.index < edits.is_dropped.size() && edits.is_dropped[point.index];
  if (point.kind == Kind::always_dropped || is_dropped) return keeping_lines(" ");
  return std::nullopt;
}

std::string Preprocessed::render(const TokenEdits& edits, const ShownPath& path_of) const {
  std::string result;
  std::size_t copied = 0;
  for (const EditPoint& point : edit_points_) {
    const std::optional<std::string> text = edited_text(point, edits, path_of);
    if (!text) continue;
    const std::size_t start = offset_in(text_, point.text);
    result.append(text_, copied, start - copied).append(*text);
    copied = start + point.text.size();
  }
  return result.append(text_, copied);
}

}  // namespace cukiln
