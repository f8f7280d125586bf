// What a scan of the user's files, before preprocessing, shows of the names that they use. It covers every `#if`
// branch, so it finds too much and never too little.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "source/lexer.hpp"
#include "source/source_file.hpp"

namespace cukiln {

/// A scan of fewer files takes less time than a thread needs to start.
inline constexpr std::size_t kScannedFilesPerThread = 16;

class SourceWords {
 public:
  using Words = std::unordered_set<std::string_view>;

  /// These count as words of the macros that have them.
  static constexpr std::string_view kPaste = "##";
  static constexpr std::string_view kStringify = "#";
  static constexpr std::string_view kCommaAndPaste = ",##";
  /// It stands for any literal that is signed to one preprocessor and unsigned to another, such as `0x80000000`.
  static constexpr std::string_view kDoubtfulLiteral = "0x";
  /// It stands for any literal in a macro's expansion.
  static constexpr std::string_view kLiteral = "0";

  /// Scans a file, unless it has been scanned before.
  void add(const SourcePtr& file);

  /// The words of each file that has been scanned.
  [[nodiscard]] const std::map<SourcePtr, Words>& by_file() const { return by_file_; }

  /// Every identifier and keyword, but for a `std` that needs no stand-in.
  [[nodiscard]] const Words& all() const { return all_; }

  /// Those of them that stand in a directive.
  [[nodiscard]] const Words& in_directives() const { return in_directives_; }

  /// Those of them that stand in an `#if` or its like.
  [[nodiscard]] const Words& in_tests() const { return in_tests_; }

  /// The words from which `##` may put a name together in an `#if`, an `#elif` or a `#line`.
  [[nodiscard]] Words pasted_in_conditions() const;

  /// Whether the value of such a directive may come from one of `words`, directly or through macros.
  [[nodiscard]] bool has_condition_on(std::span<const std::string_view> words) const;

  /// Whether a macro opens more parentheses than it closes, so that a call may end outside it.
  [[nodiscard]] bool has_unclosed_macro() const { return has_unclosed_macro_; }

  /// `words`, and all that their expansions may have.
  [[nodiscard]] Words with_words_of_expansions(std::vector<std::string_view> words) const;

  /// Whether a `#define` has this name.
  [[nodiscard]] bool defines(std::string_view macro) const { return words_of_macro_.contains(macro); }

  /// The macros whose own definitions have a word.
  [[nodiscard]] std::span<const std::string_view> macros_with(std::string_view word) const;

  /// `words`, and the macros whose expansions may have one of them.
  [[nodiscard]] Words with_macros_that_lead_to(std::span<const std::string_view> words) const;

  /// The names that a `typedef` or a `using` declares outside all braces.
  [[nodiscard]] const Words& global_aliases() const { return global_aliases_; }

  /// The names in `#include` lines. One that a macro gives is empty.
  [[nodiscard]] const Words& included_headers() const { return included_headers_; }

  /// Whether a `__has_include` may ask about this header.
  [[nodiscard]] bool may_test_for(std::string_view header) const;

 private:
  void add_directive(const Token& directive, Words& of_file);
  void add_definition(Tokens tokens);
  void add_condition(Tokens tokens);

  std::map<SourcePtr, Words> by_file_;
  Words all_;
  Words in_directives_;
  Words in_tests_;
  /// The words whose values a directive needs, and not only whether they are defined.
  Words in_conditions_;
  /// For each macro, the words of its definitions, without the parameters.
  std::unordered_map<std::string_view, std::vector<std::string_view>> words_of_macro_;
  /// For each word, the macros whose definitions have it.
  std::unordered_map<std::string_view, std::vector<std::string_view>> macros_with_word_;
  Words global_aliases_;
  Words included_headers_;
  /// The names of headers that stand in an `#if` or after a `__has_include`, and those in the other `#define`s.
  Words tested_headers_;
  Words defined_headers_;
  /// Whether a `__has_include` has a macro for its operand.
  bool has_computed_test_ = false;
  bool has_unclosed_macro_ = false;
};

/// Whether `text` has a kernel launch outside every `#if`. Only a host compiler takes such a file.
bool has_unconditional_launch(std::string_view text);

}  // namespace cukiln
