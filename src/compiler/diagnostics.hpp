#pragma once

#include <cukiln/binary.hpp>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln {

/// One message of the compiler, with the lines that belong to it.
struct Diagnostic {
  /// Whose text it is about.
  enum class Place : std::uint8_t { source, expression, probe };

  Place place = Place::source;
  bool is_error = false;
  /// Empty, and 0, for a message about no line.
  std::string path;
  std::size_t line = 0;
  std::string text;

  /// The path and the line that set off the instantiation in which it arose; its own if it arose in none.
  [[nodiscard]] std::pair<std::string, std::size_t> origin() const;

  /// Without the line of source that it quotes.
  [[nodiscard]] Diagnostic without_quote() const;
};

/// A compiler's log, taken apart.
struct Log {
  explicit Log(std::string_view text);

  [[nodiscard]] bool has_error_in(Diagnostic::Place place) const;

  /// The messages about `place`, joined.
  [[nodiscard]] std::string about(Diagnostic::Place place) const;

  std::vector<Diagnostic> diagnostics;
  /// The assembler's statistics as it printed them.
  std::string statistics;
  /// The same, by kernel symbol.
  std::map<std::string, Resources> resources;
};

/// An assembler's or a linker's messages, with the symbols that they quote as source spells them.
std::string with_symbols_demangled(std::string_view text);

/// The header that a log says could not be opened; empty if there is none.
std::string missing_header(std::string_view log);

}  // namespace cukiln
