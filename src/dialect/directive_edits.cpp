// The differences, each of which would be silent:
//
//   A backslash with blanks after it   g++ joins the next line to it, even in a comment.
//   `#elifdef` and `#elifndef`         g++ has them as an extension. NVRTC passes over them in a branch that it skips.
//   `#pragma pack(push, NAME)`         g++ takes the name for a label. NVRTC expands it if it is a macro.
#include "dialect/directive_edits.hpp"

#include <vector>

#include "dialect/predefined_macros.hpp"
#include "dialect/splicer.hpp"
#include "source/lexer.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

std::optional<std::string> without_blanks_after_backslashes(std::string_view text) {
  Splicer splicer(text);
  for (std::size_t at = text.find('\\'); at != std::string_view::npos; at = text.find('\\', at + 1)) {
    const std::size_t end = text.find_first_not_of(" \t", at + 1);
    if (end > at + 1 && end < text.size() && text[end] == '\n') splicer.replace(text.substr(at + 1, end - at - 1), "");
  }
  return splicer.finish();
}

std::optional<std::string> with_directives_respelled(std::string_view text, GnuExtensions extensions) {
  if (!contains(text, "elifdef") && !contains(text, "elifndef") && !contains(text, "pack")) return std::nullopt;
  Splicer splicer(text);
  for_each_directive(text, [&](const Token& directive) {
    const std::vector<Token> words = lex_directive(directive);
    if (words.size() < 2) return;
    if (extensions == GnuExtensions::on && words[0].is("elifdef")) splicer.replace(words[0].text, "elif defined");
    if (extensions == GnuExtensions::on && words[0].is("elifndef")) splicer.replace(words[0].text, "elif !defined");
    if (!words[0].is("pragma") || !words[1].is("pack")) return;
    for (const Token& word : Tokens(words).subspan(2)) {
      if (word.is_word() && !word.is("push") && !word.is("pop") && !word.is("show"))
        splicer.replace(word.text, std::string(kRenamed).append(word.text));
    }
  });
  return splicer.finish();
}

}  // namespace

std::optional<std::string> with_portable_lines(std::string_view text, GnuExtensions extensions) {
  const std::optional<std::string> joined = without_blanks_after_backslashes(text);
  const std::optional<std::string> respelled =
      with_directives_respelled(joined ? std::string_view(*joined) : text, extensions);
  return respelled ? respelled : joined;
}

}  // namespace cukiln
