// The head may become a file of its own, so it ends outside any `#if`, or in the first branch of
// one, as it must where the source has an include guard. That `#if` is closed at the end of the head, and opened again
// at the start of the tail by a macro which says that it was taken.
#include "compiler/source_split.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "dialect/preprocessed.hpp"
#include "source/lexer.hpp"
#include "util/codec.hpp"
#include "util/digest.hpp"

namespace cukiln {
namespace {

// A build with line info puts this before the source, to name it as it lies on disk.
constexpr std::string_view kRenaming = "#line 1 \"";

// A place where the head could end.
struct HeadEnd {
  /// How many tokens come before it; 0 if there is no such place.
  std::size_t tokens = 0;
  bool is_in_conditional = false;
};

std::string_view name_of(Tokens directive) { return directive.empty() ? "" : directive.front().text; }

HeadEnd find_head_end(Tokens tokens) {
  HeadEnd end;
  int depth = 0;
  // Whether there is an include after `end`.
  bool has_include = false;
  // Of the outermost `#if` that is open.
  bool is_in_first_branch = false;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].kind != Token::Kind::directive) break;
    const std::vector<Token> words = lex_directive(tokens[i]);
    const std::string_view name = name_of(words);
    // After `#line 12` or `# 12`, the lines of the tail are not known.
    if (name == "line" || (!words.empty() && !words.front().is_word())) break;
    if (name.starts_with("if") && depth++ == 0) is_in_first_branch = true;
    if (name.starts_with("el") && depth == 1) is_in_first_branch = false;
    if (name == "endif" && --depth < 0) break;
    has_include = has_include || name == "include";
    const bool may_end = depth == 0 || (depth == 1 && is_in_first_branch);
    if (!has_include || !may_end) continue;
    end = {.tokens = i + 1, .is_in_conditional = depth == 1};
    has_include = false;
  }
  return end;
}

// An include that names its header outright and has no more, or `#pragma once`. The compiler has no warning about such
// a directive, and keeps nothing of it that has a file name or a line.
bool leaves_no_position(Tokens words) {
  if (words.size() < 2) return false;
  if (words[0].is("pragma")) return words.size() == 2 && words[1].is("once");
  const bool is_quoted = words.size() == 2 && words[1].text.starts_with('"');
  const bool is_angled = words[1].is("<") && std::ranges::find(words, ">", &Token::text) == words.end() - 1;
  return words[0].is("include") && (is_quoted || is_angled);
}

// Whether the source may include itself by `#include __FILE__`, or by another macro.
bool has_computed_include(Tokens tokens) {
  return std::ranges::any_of(tokens, [](const Token& token) {
    if (token.kind != Token::Kind::directive) return false;
    const std::vector<Token> words = lex_directive(token);
    return words.size() > 1 && words[0].is("include") && words[1].is_word();
  });
}

// Programs that start with the same includes share a key, whatever their names and comments.
std::string key_of(Tokens tokens, std::string_view head) {
  std::vector<std::string_view> texts;
  for (const Token& token : tokens) {
    if (token.kind != Token::Kind::directive || !leaves_no_position(lex_directive(token))) return digest(head);
    texts.push_back(token.text);
  }
  return digest(encode(texts));
}

}  // namespace

std::optional<SourceSplit> split_after_includes(const Snapshot& snapshot, std::string_view source) {
  // A source that includes itself must find its own text there.
  if (snapshot.named_paths().contains(snapshot.main_path())) return std::nullopt;
  std::string marker = line_marker(1, snapshot.main_path());
  if (source.starts_with(kRenaming) && source.find('\n') != std::string_view::npos) {
    marker = source.substr(0, source.find('\n') + 1);
    source.remove_prefix(marker.size());
  }
  const std::vector<Token> tokens = lex(source);
  const HeadEnd end = find_head_end(tokens);
  if (end.tokens == 0 || has_computed_include(tokens)) return std::nullopt;

  const std::string_view last = tokens[end.tokens - 1].text;
  const std::string_view head = source.substr(0, offset_in(source, last) + last.size());
  const auto line = static_cast<std::size_t>(std::ranges::count(head, '\n')) + 1;
  const std::string quoted_path = marker.substr(marker.find('"'));
  SourceSplit split{.head = fmt::format("{}{}\n\n", marker, head),
                    .tail = fmt::format("#line {} {}{}", line, quoted_path, source.substr(head.size()))};
  if (end.is_in_conditional) {
    split.head += "#define __cukiln_branch_is_taken\n#endif\n";
    split.tail = fmt::format("#line {} {}#ifdef __cukiln_branch_is_taken\n{}", line - 1, quoted_path,
                             source.substr(head.size()));
  }
  split.head_key = key_of(Tokens(tokens).first(end.tokens), split.head);
  return split;
}

}  // namespace cukiln
