// Takes a log apart, line by line. It may come from NVRTC, nvcc, gcc or the assembler:
//
//   /<source>/k.cu(3): error: identifier "x" is undefined     the place, the severity and the message
//       out[0] = x;                                           indented lines belong to the message above
//                ^
//   ptxas info    : Used 8 registers                          statistics, which are kept apart
//
// Only a message's own line gives it its cause, through `kKnownMessages`. To act on another message, add a `Cause` and
// a row there. Any text is a valid log, and what is not understood has the cause `other`.
#include "compiler/diagnostics.hpp"

#include <algorithm>
#include <array>

#include "model/virtual_path.hpp"
#include "reflect/demangle.hpp"
#include "source/lexer.hpp"
#include "source/renamed_math.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The number just before `label`: 32 in "Used 32 registers".
void read_count(std::string_view line, std::string_view label, std::uint32_t& count) {
  const std::size_t end = line.find(label);
  if (end == std::string_view::npos) return;
  const std::string_view before = line.substr(0, end);
  const std::string_view digits = before.substr(before.find_last_not_of("0123456789") + 1);
  count = static_cast<std::uint32_t>(parse_unsigned(digits).value_or(0));
}

// The text from the first `before` to the next `after`; empty if there is no `before`.
std::string_view between(std::string_view text, std::string_view before, char after) {
  const std::size_t start = text.find(before);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + before.size());
  return text.substr(0, text.find(after));
}

// A message matches a row if it has every part that the row gives.
struct KnownMessage {
  Cause cause;
  std::string_view start = {};
  /// For a message that can start in many ways, words from its middle.
  std::string_view phrase = {};
  /// How its severity ends, as in "warning #177-D".
  std::string_view number = {};
};

constexpr std::string_view kNeedsWord = "static assertion failed with \"a stand-in needs the word ";

// The first row that matches counts.
constexpr auto kKnownMessages = std::to_array<KnownMessage>({
    {.cause = Cause::out_of_memory, .start = "out of memory"},
    {.cause = Cause::out_of_memory, .start = "Memory allocation failure"},
    {.cause = Cause::missing_header, .start = "cannot open source file \""},
    {.cause = Cause::missing_header, .start = "could not open source file \""},
    {.cause = Cause::ambiguous_overload, .start = "cannot determine which instance of overloaded function"},
    {.cause = Cause::ambiguous_overload, .start = "no instance of overloaded function"},
    {.cause = Cause::ambiguous_overload, .start = "more than one instance of overloaded function"},
    {.cause = Cause::ambiguous_overload, .start = "more than one operator "},
    {.cause = Cause::unresolved_function, .start = "Unresolved extern function"},
    {.cause = Cause::host_call, .start = "device code calls the host's function"},
    {.cause = Cause::host_variable, .start = "device code uses the host's variable"},
    {.cause = Cause::left_out_function, .start = "static assertion failed with \"this needs a function that does not"},
    {.cause = Cause::lacking_in_stand_in, .start = "static assertion failed with \"device code uses or tests a"},
    {.cause = Cause::needed_word, .start = kNeedsWord},
    {.cause = Cause::missing_member, .start = "namespace \"", .phrase = "\" has no member"},
    {.cause = Cause::missing_member, .start = "class \"", .phrase = "\" has no member"},
    {.cause = Cause::missing_member, .start = "enum \"", .phrase = "\" has no member"},
    {.cause = Cause::undefined_name, .start = "the global scope has no \""},
    {.cause = Cause::undefined_function, .start = "function \"", .number = "#114-D"},
    {.cause = Cause::broken_module, .start = "Broken module found"},
    {.cause = Cause::no_match, .start = "no operator "},
    {.cause = Cause::no_match, .start = "no instance of "},
    {.cause = Cause::no_match, .start = "no suitable "},
    {.cause = Cause::static_assertion, .start = "static assertion failed"},
    {.cause = Cause::undefined_name, .start = "identifier \""},
    {.cause = Cause::expected_name, .start = "expected an identifier"},
    {.cause = Cause::redeclaration, .start = "invalid redeclaration of "},
    {.cause = Cause::redeclaration, .start = "declaration is incompatible with "},
    {.cause = Cause::redeclaration, .start = "exception specification is incompatible with "},
    {.cause = Cause::redeclaration, .start = "allowing all exceptions is incompatible with "},
    {.cause = Cause::redeclaration, .start = "cannot overload functions distinguished by return type alone"},
    {.cause = Cause::unused_function, .start = "function \"", .number = "#177-D"},
    // The rest of an `#error` or a `#warning` is the user's text, in which no phrase may be looked for.
    {.cause = Cause::other, .start = "#"},
    {.cause = Cause::redeclaration, .phrase = " has already been de"},
    {.cause = Cause::redeclaration, .phrase = " conflicts with "},
    {.cause = Cause::deprecated, .phrase = "\" was declared deprecated"},
    {.cause = Cause::incomplete_type, .phrase = "incomplete type"},
    {.cause = Cause::incomplete_type, .phrase = "incomplete class type"},
});

// Parts of the names of the 16-bit types: `__half`, `c10::Half`, `__nv_bfloat16` and `c10::BFloat16`.
constexpr auto kHalfTypeNames = std::to_array<std::string_view>({"half", "Half", "loat16"});

// The namespace of the signature probe.
constexpr std::string_view kProbeNamespace = "__cukiln";

constexpr std::array kErrorWords{"error", "Error", "ERROR", "fatal"};
constexpr std::array kOtherSeverityWords{"warning", "Warning", "remark", "Remark", "note", "info"};

// `label` is the text between two colons, such as "catastrophic error", "warning #177-D" or "ptxas fatal   ".
bool label_has(std::string_view label, std::span<const char* const> words) {
  return std::ranges::any_of(split(label, " "), [&](std::string_view word) { return has(words, word); });
}

bool is_severity(std::string_view label) {
  return label_has(label, kErrorWords) || label_has(label, kOtherSeverityWords);
}

// Takes "file.cu(12): " or gcc's "file.cu:12:5: " off the front of `line`. The first such mark that a severity follows
// counts, since the message may quote another. Only the first form gives the diagnostic a place.
void take_place(std::string_view& line, Diagnostic& diagnostic) {
  for (std::size_t colon = line.find(": "); colon != std::string_view::npos; colon = line.find(": ", colon + 1)) {
    std::string_view place = line.substr(0, colon);
    const std::string_view rest = line.substr(colon + 2);
    const bool has_brackets = place.ends_with(')');
    if (has_brackets) place.remove_suffix(1);
    const std::size_t open = place.rfind(has_brackets ? '(' : ':');
    if (open == std::string_view::npos) continue;
    const auto number = parse_unsigned(place.substr(open + 1));
    if (!number || !is_severity(rest.substr(0, rest.find(':')))) continue;
    if (has_brackets) {
      diagnostic.path = place.substr(0, open);
      diagnostic.line = *number;
    }
    line = rest;
    return;
  }
}

// Takes all up to the first severity off the front of `line`, and returns the severity; empty if there is none.
std::string_view take_severity(std::string_view& line) {
  std::string_view rest = line;
  for (std::size_t colon = rest.find(':'); colon != std::string_view::npos; colon = rest.find(':')) {
    const std::string_view label = rest.substr(0, colon);
    rest.remove_prefix(colon + 1);
    if (!is_severity(label)) continue;
    line = trim(rest);
    return label;
  }
  return {};
}

Cause cause_of(std::string_view severity, std::string_view message) {
  for (const KnownMessage& known : kKnownMessages) {
    if (message.starts_with(known.start) && contains(message, known.phrase) && severity.ends_with(known.number))
      return known.cause;
  }
  return Cause::other;
}

Diagnostic start_diagnostic(std::string_view line) {
  Diagnostic diagnostic;
  take_place(line, diagnostic);
  const std::string_view severity = take_severity(line);
  diagnostic.severity = trim(severity);
  diagnostic.is_error = label_has(severity, kErrorWords);
  diagnostic.message = line;
  diagnostic.cause = cause_of(severity, line);
  if (diagnostic.path.ends_with("__nv_name_map")) diagnostic.place = Diagnostic::Place::expression;
  if (diagnostic.path.starts_with(kProbePath)) diagnostic.place = Diagnostic::Place::probe;
  return diagnostic;
}

// A quoted line of source is indented, as is each further line of a message.
bool is_indented(std::string_view line) { return line.starts_with(' ') || line.starts_with('\t'); }

bool is_note(std::string_view line) {
  Diagnostic diagnostic;
  take_place(line, diagnostic);
  return diagnostic.line > 0 && line.starts_with("note");
}

bool is_summary(std::string_view line) {
  // "2 errors detected in the compilation of ...", or "1 error and 1 catastrophic error detected in ...".
  const std::size_t detected = line.find(" detected in the compilation of ");
  const bool is_count = detected != std::string_view::npos && parse_unsigned(line.substr(0, line.find(' '))) &&
                        !contains(line.substr(0, detected), ":");
  return is_count || line.starts_with("Compilation terminated") ||
         line.starts_with("Remark: The warnings can be suppressed") || line.starts_with("Error limit reached");
}

// Whether a further line of a message names an instantiation that led to it.
bool is_instantiation_context(std::string_view line) {
  return is_indented(line) && (contains(line, "instantiation of ") || contains(line, "implicit generation of "));
}

// Reads the assembler's statistics, in which a line names a function and the next ones give its numbers.
class StatisticsReader {
 public:
  explicit StatisticsReader(Log& log) : log_(log) {}

  // Returns false, and takes nothing, if the line is not one of statistics.
  bool take(std::string_view line) {
    const bool starts = line.starts_with("ptxas info") || line.starts_with("ptxas         .");
    is_in_statistics_ = starts || (is_in_statistics_ && is_indented(line));
    if (!is_in_statistics_) return false;
    // The time would make two entries of the same compile differ.
    if (!contains(line, "Compile time")) log_.statistics.append(line).append("\n");
    follow_function(line);
    if (kernel_ == nullptr) return true;
    read_count(line, " bytes stack frame", kernel_->stack_bytes);
    read_count(line, " bytes spill stores", kernel_->spill_store_bytes);
    read_count(line, " bytes spill loads", kernel_->spill_load_bytes);
    read_count(line, " registers", kernel_->registers);
    read_count(line, " bytes smem", kernel_->static_shared_bytes);
    return true;
  }

 private:
  void follow_function(std::string_view line) {
    const std::string_view entry = between(line, "entry function '", '\'');
    if (!entry.empty()) kernel_ = &log_.resources[std::string(entry)];
    const std::string_view function = between(line, "Function properties for ", '\n');
    if (function.empty()) return;
    const auto found = log_.resources.find(std::string(function));
    kernel_ = found == log_.resources.end() ? nullptr : &found->second;
  }

  Log& log_;
  bool is_in_statistics_ = false;
  /// Null while the lines are about a function that is not a kernel.
  Resources* kernel_ = nullptr;
};

}  // namespace

std::string_view Diagnostic::subject() const {
  if (cause == Cause::needed_word) return between(message, kNeedsWord, '"');
  const std::size_t start = cause == Cause::incomplete_type ? message.find("incomplete ") : 0;
  return between(std::string_view(message).substr(start), "\"", '"');
}

bool Diagnostic::names(std::string_view name) const {
  return contains(message, std::string(1, '"').append(name) + '"');
}

bool Diagnostic::has_quote() const { return contains(text, "^\n"); }

// "... at line 12 of /<source>/k.cu", or "... at line 12" for the file of the message itself.
std::pair<std::string, std::size_t> Diagnostic::origin() const {
  constexpr std::string_view kMark = " at line ";
  std::pair<std::string, std::size_t> found{path, line};
  const std::string unquoted = without_quote().text;
  for (const std::string_view row : split(unquoted, "\n")) {
    const std::size_t at = row.rfind(kMark);
    if (at == std::string_view::npos || !is_instantiation_context(row)) continue;
    const std::string_view rest = row.substr(at + kMark.size());
    const std::size_t space = std::min(rest.find(' '), rest.size());
    found.second = parse_unsigned(rest.substr(0, space)).value_or(found.second);
    found.first = rest.substr(space).starts_with(" of ") ? trim(rest.substr(space + 4)) : path;
  }
  return found;
}

Diagnostic Diagnostic::without_quote() const {
  std::vector<std::string_view> rows = split(text, "\n");
  const auto caret = std::ranges::find(rows, "^", trim);
  if (caret != rows.end() && caret - rows.begin() >= 2) rows.erase(caret - 1, caret + 1);
  Diagnostic result = *this;
  result.text.clear();
  for (const std::string_view row : rows) result.text.append(row).append("\n");
  return result;
}

std::string_view line_of(std::string_view text, std::size_t number) {
  for (std::size_t line = 1; line < number && contains(text, "\n"); ++line) text.remove_prefix(text.find('\n') + 1);
  return text.substr(0, text.find('\n'));
}

std::string with_symbols_demangled(std::string_view text) {
  std::string result;
  for (std::size_t at = text.find("'_Z"); at != std::string_view::npos; at = text.find("'_Z")) {
    const std::size_t end = std::min(text.find('\'', at + 1), text.size());
    result.append(text.substr(0, at + 1)).append(demangle(std::string(text.substr(at + 1, end - at - 1))));
    text.remove_prefix(end);
  }
  return result.append(text);
}

Log::Log(std::string_view text) {
  StatisticsReader statistics_reader(*this);
  for (const std::string_view line : split(text, "\n")) {
    if (statistics_reader.take(line) || is_summary(line) || trim(line).empty()) continue;
    const bool continues = is_indented(line) || is_note(line);
    const std::string restated = without_renaming(std::string(line));
    if (diagnostics.empty() || !continues) diagnostics.push_back(start_diagnostic(restated));
    diagnostics.back().text.append(restated).append("\n");
  }
}

bool Log::has_error_in(Diagnostic::Place place) const {
  return std::ranges::any_of(diagnostics, [&](const Diagnostic& item) { return item.is_error && item.place == place; });
}

const Diagnostic* Log::find_error(Cause cause) const {
  const auto found =
      std::ranges::find_if(diagnostics, [&](const Diagnostic& item) { return item.is_error && item.cause == cause; });
  return found == diagnostics.end() ? nullptr : &*found;
}

std::string Log::about(Diagnostic::Place place) const {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.place == place) text.append(text.empty() ? "" : "\n").append(diagnostic.text);
  }
  return text;
}

// The quoted lines count here, since they hold the expressions themselves and none of the user's source.
std::set<std::string, std::less<>> Log::words_about_expressions() const {
  const std::string text = replace_all(about(Diagnostic::Place::expression), "\"", " ");
  std::set<std::string, std::less<>> words;
  for (const Token& token : lex(text)) words.emplace(token.text);
  return words;
}

// Each error comes once for the expression itself, and again for each expression by which the probe describes it.
std::string Log::expression_errors() const {
  constexpr std::string_view kEndOfPlace = "): ";
  std::vector<std::string_view> messages;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.place != Diagnostic::Place::expression || !diagnostic.is_error) continue;
    const std::string_view line = std::string_view(diagnostic.text).substr(0, diagnostic.text.find('\n'));
    const std::string_view message = line.substr(line.find(kEndOfPlace) + kEndOfPlace.size());
    if (!contains(line, kProbeNamespace) && !has(messages, message)) messages.push_back(message);
  }
  std::string text;
  for (const std::string_view message : messages) text.append(text.empty() ? "" : "\n").append(message);
  return text;
}

// The types are often on a further line of a message, such as "operand types are: __half + __half".
bool Log::mentions_half_type() const {
  return std::ranges::any_of(diagnostics, [](const Diagnostic& diagnostic) {
    if (diagnostic.place != Diagnostic::Place::source) return false;
    const std::string text = diagnostic.without_quote().text;
    return std::ranges::any_of(kHalfTypeNames, [&](std::string_view name) { return contains(text, name); });
  });
}

}  // namespace cukiln
