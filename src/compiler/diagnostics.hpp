// Reading a compiler's log. A log quotes the user's source and paths, so nothing may be decided by searching all of it.
// Each message is classified once, by the table in diagnostics.cpp, and other files ask only the questions offered
// here.
#pragma once

#include <cukiln/binary.hpp>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln {

/// The messages that cukiln acts on.
enum class Cause : std::uint8_t {
  other,
  out_of_memory,
  missing_header,
  ambiguous_overload,
  unresolved_function,
  static_assertion,
  undefined_name,
  /// A name is declared twice, in ways that do not agree.
  redeclaration,
  /// Something else stands where a declaration needs a name, as when a macro has replaced it.
  expected_name,
  incomplete_type,
  /// A namespace or a class has no member of some name.
  missing_member,
  /// No operator, constructor, conversion or template fits the types.
  no_match,
  deprecated,
  /// A function that no other unit can define has no body. If a kernel reaches it, the module is broken.
  undefined_function,
  broken_module,
  /// These three are messages of the device view's own; see view_errors.hpp.
  host_call,
  host_variable,
  left_out_function,
  lacking_in_stand_in,
  unused_function,
  /// A stand-in asks for the gate of a word, which is the subject; see `__CUKILN_NEEDS_WORD`.
  needed_word,
};

/// One message of the compiler, with the lines that belong to it.
struct Diagnostic {
  /// Whose text it is about: the user's, a name expression, or the signature probe.
  enum class Place : std::uint8_t { source, expression, probe };

  Place place = Place::source;
  bool is_error = false;
  /// Empty, and 0, for a message about no line.
  std::string path;
  std::size_t line = 0;
  /// All its lines.
  std::string text;
  /// Such as "warning #177-D".
  std::string severity = {};
  /// What its first line says, after the place and the severity.
  std::string message = {};
  Cause cause = Cause::other;

  /// The header, name or type that a message of a known cause is about.
  [[nodiscard]] std::string_view subject() const;

  /// Whether its message has `name` in quotes, as it has the name of what is undefined.
  [[nodiscard]] bool names(std::string_view name) const;

  /// Whether it shows a line of source, with a caret below.
  [[nodiscard]] bool has_quote() const;

  /// The path and the line that set off the instantiation in which it arose; its own if it arose in none.
  [[nodiscard]] std::pair<std::string, std::size_t> origin() const;

  /// Without the line of source that it quotes.
  [[nodiscard]] Diagnostic without_quote() const;
};

/// A compiler's log, taken apart.
struct Log {
  explicit Log(std::string_view text);

  [[nodiscard]] bool has_error_in(Diagnostic::Place place) const;

  /// The first error with this cause; null if there is none.
  [[nodiscard]] const Diagnostic* find_error(Cause cause) const;

  /// The messages about `place`, joined.
  [[nodiscard]] std::string about(Diagnostic::Place place) const;

  /// The words in the messages about name expressions. A name that is not among them is not at fault.
  [[nodiscard]] std::set<std::string, std::less<>> words_about_expressions() const;

  /// The errors in the name expressions that the user could have written, one to a line and each once.
  [[nodiscard]] std::string expression_errors() const;

  /// Whether a message about the source may be about a 16-bit floating-point type. It errs towards yes, and so is fit
  /// only for deciding to try another compile.
  [[nodiscard]] bool mentions_half_type() const;

  std::vector<Diagnostic> diagnostics;
  /// The assembler's statistics as it printed them.
  std::string statistics;
  /// The same, by kernel symbol.
  std::map<std::string, Resources> resources;
};

/// The line of `text` that a diagnostic points to. Lines count from 1, and a number past the end gives the last line.
std::string_view line_of(std::string_view text, std::size_t number);

/// An assembler's or a linker's messages, with the symbols that they quote as source spells them.
std::string with_symbols_demangled(std::string_view text);

}  // namespace cukiln
