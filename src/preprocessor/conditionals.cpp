// `#if` and its like. A branch that is not taken is skipped up to the directive that ends it.
#include <fmt/format.h>

#include "preprocessor/condition.hpp"
#include "preprocessor/reader.hpp"

namespace cukiln::pp {
namespace {

bool opens_conditional(std::string_view name) { return name == "if" || name == "ifdef" || name == "ifndef"; }
bool ends_branch(std::string_view name) { return name == "elif" || name == "else" || name == "endif"; }

}  // namespace

// Returns whether `directive` is one of these. `start` is at the start of its line.
bool Reader::read_conditional(std::string_view directive, const Scanner& start) {
  std::vector<Conditional>& open = file().conditionals;
  if (opens_conditional(directive)) {
    open.push_back({.place = place()});
  } else if (!ends_branch(directive)) {
    return false;
  } else if (open.empty()) {
    throw SourceError(fmt::format("the #if for this #{} is missing", directive));
  } else if (open.back().has_else && directive != "endif") {
    throw SourceError(fmt::format("an #{} cannot follow an #else", directive));
  } else {
    file().found.header->branch_ends.try_emplace(open.back().branch_start, start);
  }

  const bool is_taken = directive != "endif" && !open.back().has_taken_branch && is_true(directive);
  file().scanner.skip_rest_of_line();
  if (directive == "endif") {
    open.pop_back();
    return true;
  }
  open.back().branch_start = file().scanner.offset();
  open.back().has_taken_branch |= is_taken;
  open.back().has_else = directive == "else";
  if (!is_taken) skip_branch();
  return true;
}

bool Reader::is_true(std::string_view directive) {
  if (directive == "else") return true;
  if (directive == "ifdef") return read_macro_name().macro != nullptr;
  if (directive == "ifndef") return read_macro_name().macro == nullptr;
  const TokenList tokens = read_condition();
  Expander expression(*this, tokens);
  return evaluate_condition(expression, [&](const Token& name) {
    if (!name.is_pasted) return;
    result_.pasted_tests.push_back({.path = file().found.header->path,
                                    .macro = std::string(expression.outermost().text),
                                    .name = std::string(name.text)});
  });
}

// A header's name that is written out is one token, as it is in an `#include`.
TokenList Reader::read_condition() {
  TokenList tokens;
  for (Token token = next_in_line(); !token.is_end(); token = next_in_line()) {
    const bool opens_test = token.is("(") && !tokens.empty() && tokens.back().text.starts_with("__has_include");
    tokens.push_back(token);
    if (const auto name = opens_test ? file().scanner.header_name() : std::nullopt)
      tokens.push_back({.text = *name, .kind = Token::Kind::literal});
  }
  return tokens;
}

void Reader::skip_branch() {
  Scanner& scanner = file().scanner;
  const auto& known_ends = file().found.header->branch_ends;
  if (const auto known = known_ends.find(scanner.offset()); known != known_ends.end()) {
    scanner = known->second;
    return;
  }
  for (std::size_t depth = 0; scanner.start_next_line(); scanner.skip_rest_of_line()) {
    const Scanner start = scanner;
    if (!scanner.next_in_line().is_hash()) continue;
    const std::string_view name = scanner.next_in_line().text;
    if (depth == 0 && ends_branch(name)) {
      scanner = start;
      return;
    }
    if (opens_conditional(name)) ++depth;
    if (name == "endif") --depth;
  }
}

}  // namespace cukiln::pp
