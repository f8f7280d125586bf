// A body can reach the code outside it only through its directives, so those count as part of the skeleton. Its end
// must also be the same whichever `#if` branches are taken, so each branch within it must close the braces it opens.
#include "dialect/host_skeleton.hpp"

#include <algorithm>
#include <functional>

#include "source/lexer.hpp"
#include "util/digest.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

std::string_view directive_name(const std::vector<Token>& words) { return words.empty() ? "" : words.front().text; }

// A pragma for the loop after it, or for nvcc's own messages.
bool is_local_pragma(const std::vector<Token>& words) {
  return directive_name(words) == "pragma" && words.size() > 1 &&
         (words[1].is("unroll") || words[1].text.starts_with("nv_"));
}

struct Body {
  /// The index of its closing brace.
  std::size_t close = 0;
  std::string directives;
};

// Nothing if its end is in doubt. An empty body is not dropped, so it is nothing too.
std::optional<Body> read_body(Tokens tokens, std::size_t open) {
  Body body;
  int depth = 0;
  // The depth of braces at each `#if` that is open.
  std::vector<int> branches;
  for (std::size_t i = open; i < tokens.size(); ++i) {
    if (tokens[i].is("{")) ++depth;
    if (tokens[i].is("}") && --depth == 0) {
      body.close = i;
      return branches.empty() && i > open + 1 ? std::optional(body) : std::nullopt;
    }
    if (!branches.empty() && depth < branches.back()) return std::nullopt;
    if (tokens[i].kind != Token::Kind::directive) continue;
    const std::vector<Token> words = lex_directive(tokens[i]);
    const std::string_view name = directive_name(words);
    if (!is_local_pragma(words)) body.directives.append(tokens[i].text).append("\n");
    if (name.starts_with("if")) branches.push_back(depth);
    if (!name.starts_with("el") && name != "endif") continue;
    if (branches.empty() || branches.back() != depth) return std::nullopt;
    if (name == "endif") branches.pop_back();
  }
  return std::nullopt;
}

// A brace outside all parentheses, and so outside the arguments of any macro.
struct Candidate {
  std::uint32_t line = 0;
  /// What `Hole::offset` would be.
  std::uint64_t offset = 0;
};

// `choose` gives the last line on which a hole that starts at a brace may end, or nothing if none starts there.
Skeleton cut_holes(std::string_view text, const std::function<std::optional<std::uint32_t>(const Candidate&)>& choose) {
  const std::vector<Token> tokens = lex(text);
  Skeleton skeleton;
  std::string kept;
  std::size_t copied_to = 0;
  std::size_t counted_to = 0;
  std::uint32_t line = 1;
  int parentheses = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].is("(")) ++parentheses;
    if (tokens[i].is(")")) --parentheses;
    if (!tokens[i].is("{") || parentheses != 0) continue;
    const std::size_t start = offset_in(text, tokens[i].text);
    line += static_cast<std::uint32_t>(std::count(text.begin() + counted_to, text.begin() + start, '\n'));
    counted_to = start;
    const std::uint64_t offset = kept.size() + start - copied_to;
    const std::optional<std::uint32_t> limit = choose({.line = line, .offset = offset});
    const std::optional<Body> body = limit ? read_body(tokens, i) : std::nullopt;
    if (!body) continue;
    const std::size_t end = offset_in(text, tokens[body->close].text);
    const auto last_line =
        line + static_cast<std::uint32_t>(std::count(text.begin() + start, text.begin() + end, '\n'));
    if (last_line > *limit) continue;
    kept.append(text.substr(copied_to, start + 1 - copied_to)).append(body->directives);
    copied_to = end;
    skeleton.holes.push_back({.offset = offset, .last_line = last_line});
    i = body->close;
  }
  skeleton.digest = digest(kept.append(text.substr(copied_to)));
  return skeleton;
}

// With `#line`, the preprocessor's lines are not those of the text.
bool renumbers_lines(std::string_view text) {
  bool renumbers = false;
  for_each_token(text, [&](const Token& token) {
    if (token.kind != Token::Kind::directive) return;
    const std::string name(directive_name(lex_directive(token)));
    if (name == "line" || parse_unsigned(name)) renumbers = true;
  });
  return renumbers;
}

}  // namespace

Skeleton skeleton_of(std::string_view text, const DroppedBodies& dropped) {
  if (dropped.empty() || renumbers_lines(text)) return {.digest = digest(text), .holes = {}};
  return cut_holes(text, [&](const Candidate& brace) -> std::optional<std::uint32_t> {
    const auto found = dropped.find(brace.line);
    return found == dropped.end() ? std::nullopt : std::optional(found->second);
  });
}

std::optional<std::vector<Hole>> match_skeleton(std::string_view text, const Skeleton& known) {
  if (known.holes.empty()) return digest(text) == known.digest ? std::optional(known.holes) : std::nullopt;
  Skeleton found = cut_holes(text, [&](const Candidate& brace) -> std::optional<std::uint32_t> {
    const bool is_hole = std::ranges::binary_search(known.holes, brace.offset, {}, &Hole::offset);
    return is_hole ? std::optional(UINT32_MAX) : std::nullopt;
  });
  if (found.digest != known.digest || found.holes.size() != known.holes.size()) return std::nullopt;
  return std::move(found.holes);
}

std::uint32_t moved_line(std::uint32_t line, const std::vector<Hole>& before, const std::vector<Hole>& after) {
  const auto count =
      static_cast<std::size_t>(std::ranges::upper_bound(before, line, {}, &Hole::last_line) - before.begin());
  return count == 0 ? line : line - before[count - 1].last_line + after[count - 1].last_line;
}

}  // namespace cukiln
