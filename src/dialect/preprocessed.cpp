// The preprocessor's `#line` markers say which file each token came from. The user's tokens are listed for the outline.
// Of the libraries' tokens only the words are noted, and the few that would break the compile are always dropped.
#include "dialect/preprocessed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "dialect/imitated_macros.hpp"
#include "model/virtual_path.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// Whether a pragma speaks only of the statement or the function after it, as `unroll` does and `pack` does not.
bool binds_to_next(Tokens words) {
  const auto is_such_a_word = [](const Token& word) {
    return has(std::array{"unroll", "nounroll", "ivdep", "loop", "omp", "acc", "simd", "nv_exec_check_disable",
                          "hd_warning_disable", "nv_abi"},
               word.text);
  };
  // The word may follow `GCC` or `clang`.
  return std::ranges::any_of(words.first(std::min<std::size_t>(words.size(), 2)), is_such_a_word);
}

// NVRTC would only warn that it does not know `GCC diagnostic`.
bool is_for_host_compiler(Tokens words) {
  if (words.size() < 2 || (!words[0].is("GCC") && !words[0].is("clang"))) return false;
  return has(std::array{"diagnostic", "push_options", "pop_options", "optimize", "target", "visibility"},
             words[1].text);
}

// Thrust and CUB have host functions, unlike NVIDIA's other headers.
bool may_have_host_code(std::string_view path) {
  if (!is_toolchain_path(path)) return is_source_path(path);
  return contains(path, "/thrust/") || contains(path, "/cub/");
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

// `text`, followed by as many line breaks as `part` has.
std::string with_lines_of(std::string_view part, std::string text) {
  text.append(std::ranges::count(part, '\n'), '\n');
  return text;
}

}  // namespace

// Fills a new `Preprocessed`, one token at a time.
class Preprocessed::Reader {
 public:
  explicit Reader(Preprocessed& unit) : unit_(unit) {}

  void read(const Token& token) {
    advance_to(token);
    if (!read_line_marker(token)) read_code(token);
    if (token.is("{")) ++brace_depth_;
    if (token.is("}")) --brace_depth_;
    if (origin_ != Origin::library || !is_toolchain_path(here_.path)) statement_.clear();
  }

 private:
  using Kind = EditPoint::Kind;
  enum class Origin : std::uint8_t { user, library, builtin, expressions };

  static Origin origin_of(std::string_view path) {
    if (is_builtin_header(path)) return Origin::builtin;
    if (path == kExpressionsPath) return Origin::expressions;
    return may_have_host_code(path) ? Origin::user : Origin::library;
  }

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
    if (words.size() > 2) here_.path = *unit_.paths_.insert(path_in_marker(words[2].text)).first;
    origin_ = origin_of(here_.path);
    here_.line = parse_unsigned(words[1].text).value_or(1) - 1;
    unit_.edit_points_.push_back({.kind = Kind::line_marker, .text = token.text, .position = here_});
    return true;
  }

  void read_code(const Token& token) {
    if (origin_ == Origin::builtin || token.text.ends_with("nv_hdrstop")) {
      if (token.is_word()) unit_.library_words_.insert(token.text);
      drop(token);
    } else if (origin_ == Origin::expressions) {
      read_expression_token(token);
    } else if (token.is(kImitatedStringMark) && !is_source_path(here_.path)) {
      drop(token);
    } else if (origin_ == Origin::user) {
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
    if (token.kind == Token::Kind::directive) {
      const std::vector<Token> words = lex_directive(token);
      read_pragma(token.text, Tokens(words).subspan(std::min<std::size_t>(words.size(), 1)));
    } else if (token.is("_Pragma") || !pragma_operator_.empty()) {
      read_pragma_operator(token);
    } else {
      std::vector<Position>& lines = unit_.lines_;
      if (lines.empty() || lines.back().line != here_.line || lines.back().path.data() != here_.path.data())
        lines.push_back(here_);
      unit_.tokens_.push_back(token);
      unit_.line_indices_.push_back(static_cast<std::uint32_t>(lines.size() - 1));
    }
  }

  // `_Pragma("unroll")` is four tokens.
  void read_pragma_operator(const Token& token) {
    pragma_operator_.push_back(token);
    if (pragma_operator_.size() < 4) return;
    const std::string_view literal = pragma_operator_[2].text;
    const std::size_t start = offset_in(before_, pragma_operator_[0].text);
    const std::string_view whole =
        std::string_view(unit_.text_).substr(start, before_.size() - start + token.text.size());
    read_pragma(whole, lex(literal.substr(1, literal.size() - 2)));
    pragma_operator_.clear();
  }

  void read_pragma(std::string_view text, Tokens words) {
    const std::size_t next = unit_.tokens_.size();
    for (const Token& word : words) {
      if (word.is_word()) unit_.pragma_words_.emplace(next, word.text);
    }
    if (!words.empty() && words.front().is("pack")) read_pack(words);
    // A line marker may stand inside a `_Pragma`, which then stays.
    if (!unit_.edit_points_.empty() && unit_.edit_points_.back().text.data() > text.data()) return;
    if (is_for_host_compiler(words)) {
      unit_.edit_points_.push_back({.kind = Kind::always_dropped, .text = text});
    } else if (binds_to_next(words)) {
      unit_.edit_points_.push_back({.kind = Kind::pragma, .text = text, .index = next});
    }
  }

  // `pack(2)`, `pack()`, `pack(push, 2)` or `pack(pop)`.
  void read_pack(Tokens words) {
    const auto has_word = [&](std::string_view word) {
      return std::ranges::find(words, word, &Token::text) != words.end();
    };
    if (has_word("push")) {
      packs_.push_back(packs_.back());
    } else if (!has_word("pop")) {
      packs_.back() = 0;
    } else if (packs_.size() > 1) {
      packs_.pop_back();
    }
    for (const Token& word : words) packs_.back() = parse_unsigned(word.text).value_or(packs_.back());
    unit_.pack_alignments_[unit_.tokens_.size()] = packs_.back();
  }

  void read_library_token(const Token& token) {
    if (token.kind == Token::Kind::directive) return;
    if (token.is_word()) unit_.library_words_.insert(token.text);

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
  Origin origin_ = Origin::user;
  int brace_depth_ = 0;
  // The stack of `#pragma pack`, whose last is in force.
  std::vector<std::size_t> packs_{0};
  // The tokens so far of a `_Pragma`.
  std::vector<Token> pragma_operator_;
  // The tokens so far of a statement that a toolchain's header has in the global namespace.
  std::vector<Token> statement_;
};

Preprocessed::Preprocessed(std::string text) : text_(std::move(text)) {
  // Growing these would copy tens of megabytes for CUTLASS, while room that is never used is never touched.
  constexpr std::size_t kBytesPerToken = 5;
  tokens_.reserve(text_.size() / kBytesPerToken);
  line_indices_.reserve(tokens_.capacity());
  Reader reader(*this);
  for_each_token(text_, [&](const Token& token) { reader.read(token); });
}

std::vector<std::string_view> Preprocessed::pragma_words(std::size_t begin, std::size_t end) const {
  std::vector<std::string_view> words;
  for (auto item = pragma_words_.lower_bound(begin); item != pragma_words_.end() && item->first < end; ++item)
    words.push_back(item->second);
  return words;
}

std::size_t Preprocessed::pack_alignment(std::size_t token) const {
  const auto next = pack_alignments_.upper_bound(token);
  return next == pack_alignments_.begin() ? 0 : std::prev(next)->second;
}

// What to write in place of an edit point; nothing if it stays as it is.
std::optional<std::string> Preprocessed::edited_text(const EditPoint& point, const TokenEdits& edits,
                                                     const ShownPath& path_of) {
  using Kind = EditPoint::Kind;
  if (point.kind == Kind::line_marker)
    return std::string(trim(line_marker(point.position.line + 1, path_of(std::string(point.position.path)))));

  // A pragma at the end of the text has no next token.
  const bool is_dropped = point.index < edits.is_dropped.size() && edits.is_dropped[point.index];
  if (point.kind == Kind::always_dropped || is_dropped) return with_lines_of(point.text, " ");
  return std::nullopt;
}

std::string Preprocessed::render(const TokenEdits& edits, const ShownPath& path_of) const {
  std::string result;
  result.reserve(text_.size());
  std::size_t copied = 0;
  const auto replace = [&](std::string_view part, std::string_view text) {
    const std::size_t start = offset_in(text_, part);
    result.append(text_, copied, start - copied).append(text);
    copied = start + part.size();
  };
  auto point = edit_points_.begin();
  const auto edit_points_before = [&](const char* end) {
    for (; point != edit_points_.end() && point->text.data() < end; ++point) {
      if (const std::optional<std::string> text = edited_text(*point, edits, path_of)) replace(point->text, *text);
    }
  };

  auto insertion = edits.insertions.begin();
  auto replacement = edits.replacements.begin();
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    const std::string_view token = tokens_[i].text;
    edit_points_before(token.data());
    if (insertion != edits.insertions.end() && insertion->first == i)
      replace(token.substr(0, 0), " " + (insertion++)->second);
    if (replacement != edits.replacements.end() && replacement->first == i) {
      const std::string& text = (replacement++)->second;
      // The token may touch a `:`, as in `a ? b :throw c`, and `:::` would be read as `::` and `:`.
      replace(token, with_lines_of(token, text.starts_with(':') ? " " + text : text));
    } else if (edits.is_dropped[i]) {
      replace(token, with_lines_of(token, " "));
    }
  }
  edit_points_before(text_.data() + text_.size());
  result.append(text_, copied);
  return result;
}

}  // namespace cukiln
