// Finds the calls of macros that NVRTC may expand in another way than g++ does. A source that has one cannot be
// compiled as it is written, and goes to cukiln's own preprocessor.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "dialect/directive_edits.hpp"
#include "source/lexer.hpp"
#include "source/source_words.hpp"

namespace cukiln {

/// `__LINE__`, and the macros that may expand to it.
SourceWords::Words find_line_macros(const SourceWords& words);

/// Corrects the usual case, such as a long `assert`: `text` with each call of one of `line_macros` moved onto its first
/// line, and all else where it was. Nothing if no call is moved.
std::optional<std::string> with_calls_on_one_line(std::string_view text, const SourceWords::Words& line_macros);

/// Whether an `#if` may have another value under NVRTC, or may test a name that only the preprocessor can tell.
bool may_conditions_differ(const SourceWords& words);

class MacroCallCheck {
 public:
  /// `words` are those of the whole source, and `moved` are the macros that `with_calls_on_one_line` was given.
  MacroCallCheck(const SourceWords& words, const SourceWords::Words& moved, GnuExtensions extensions,
                 std::function<bool(std::string_view)> is_librarys_macro);

  /// It may be true of a file that has no such call, but is never false of one that has. The file is one of `words`.
  [[nodiscard]] bool may_differ(const SourcePtr& file) const;

 private:
  [[nodiscard]] bool is_of_interest(std::string_view word) const;
  [[nodiscard]] bool may_directive_differ(const Token& directive) const;
  [[nodiscard]] bool may_line_differ(Tokens call, bool is_on_joined_line) const;
  [[nodiscard]] bool may_comma_differ(Tokens call) const;
  [[nodiscard]] bool may_stringify_library_macro(Tokens call) const;
  [[nodiscard]] bool may_paste_watched_word_within(Tokens code) const;
  [[nodiscard]] bool may_paste_watched_word(Tokens call) const;
  [[nodiscard]] bool may_paste_one_of(Tokens call, const SourceWords::Words& names) const;

  const SourceWords& words_;
  const SourceWords::Words& moved_;
  GnuExtensions extensions_;
  std::function<bool(std::string_view)> is_librarys_macro_;
  /// The macros that may expand to `__LINE__`, to `, ##`, and to any other `##`.
  SourceWords::Words line_macros_;
  SourceWords::Words comma_macros_;
  SourceWords::Words pasting_macros_;
  /// Those of `comma_macros_` that name another, and so may pass it arguments that their own calls do not show.
  SourceWords::Words forwarding_macros_;
  /// The macros that lead to a `#` through another macro, and so may expand their arguments before it.
  SourceWords::Words stringifying_macros_;
};

}  // namespace cukiln
