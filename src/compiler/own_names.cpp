// Few kinds of error show a clash: a second declaration, and a macro where a name should be. The candidates are
// the words on the line of such an error.
#include "compiler/own_names.hpp"

#include <algorithm>
#include <array>

#include "dialect/stand_ins.hpp"
#include "source/lexer.hpp"
#include "source/source_file.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// Whether the word at `i` may be what its line declares, as in `int x;`, `float f(`, `struct S {` or `using T =`.
bool may_be_declared(Tokens words, std::size_t i) {
  if (i == 0 || is_keyword(words[i].text) || words[i].text.starts_with("__")) return false;
  const bool is_last = i + 1 == words.size();
  return is_last || has(std::array{";", ",", "(", "{", "=", ":", "["}, words[i + 1].text);
}

bool opens_namespace_std(const SourceFile& file) {
  const std::vector<Token> tokens = lex(file.text);
  for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
    if (tokens[i].is("namespace") && tokens[i + 1].is("std") && tokens[i + 2].is("{")) return true;
  }
  return false;
}

// The parts of a `std` depend on each other, so a source with one of its own gets none of the prelude's.
bool is_clash_in_std(const Diagnostic& error, const Environment& environment) {
  const bool is_clash = error.cause == Cause::redeclaration || error.cause == Cause::ambiguous_overload;
  return is_clash && contains(error.message, "\"std::") &&
         std::ranges::any_of(environment.source_files(),
                             [](const auto& item) { return opens_namespace_std(*item.second); });
}

bool is_in_stand_in(std::string_view name, const Environment& environment) {
  return std::ranges::any_of(environment.stand_ins(), [&](const auto& item) {
    if (!contains(item.second->text, name)) return false;
    const std::vector<Token> words = lex(item.second->text);
    return std::ranges::find(words, name, &Token::text) != words.end();
  });
}

}  // namespace

std::set<std::string> clashing_names(const Log& log, const Environment& environment) {
  std::set<std::string> names;
  for (const Diagnostic& error : log.diagnostics) {
    const auto file = environment.source_files().find(error.path);
    if (!error.is_error || file == environment.source_files().end()) continue;
    if (is_clash_in_std(error, environment)) {
      names.emplace("std");
      continue;
    }
    if (error.cause != Cause::redeclaration && error.cause != Cause::expected_name) continue;
    const std::vector<Token> words = lex(line_of(file->second->text, error.line));
    // A message that quotes a declaration has its name. One about overloads quotes nothing.
    const bool quotes_name = contains(error.message, "\"");
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (!words[i].is_word()) continue;
      const std::string_view word = words[i].text;
      if (environment.defines_macro(word)) {
        names.emplace(word);
      } else if (error.cause == Cause::redeclaration && may_be_declared(words, i)) {
        const bool is_meant =
            quotes_name ? contains(error.message, word) : i + 1 < words.size() && words[i + 1].is("(");
        // A macro of a stand-in may have pasted the name together, and then only the message shows where it is from.
        if (is_meant && (contains(error.message, kStandInRoot) || is_in_stand_in(word, environment)))
          names.emplace(word);
      }
    }
  }
  return names;
}

}  // namespace cukiln
