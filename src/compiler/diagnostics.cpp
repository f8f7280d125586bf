#include "compiler/diagnostics.hpp"

#include <algorithm>

#include "compiler/demangle.hpp"
#include "model/virtual_path.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The number just before `label`: 32 in "Used 32 registers".
void read_count(std::string_view line, std::string_view label, std::uint32_t& count) {
  const std::size_t end = line.find(label);
  if (end == std::string_view::npos) return;
  const std::size_t start = line.find_last_not_of("0123456789", end - 1) + 1;
  count = static_cast<std::uint32_t>(parse_unsigned(line.substr(start, end - start)).value_or(0));
}

std::string_view between(std::string_view text, std::string_view before, char after) {
  const std::size_t start = text.find(before);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + before.size());
  return text.substr(0, text.find(after));
}

// "file.cu(12): error: ..."; the first such mark counts, since the message may quote another.
Diagnostic open_diagnostic(std::string_view line) {
  Diagnostic diagnostic;
  std::string_view verdict = line;
  for (std::size_t close = line.find("): "); close != std::string_view::npos; close = line.find("): ", close + 1)) {
    const std::size_t open = line.rfind('(', close);
    const auto number =
        open == std::string_view::npos ? std::nullopt : parse_unsigned(line.substr(open + 1, close - open - 1));
    if (!number) continue;
    diagnostic.path = line.substr(0, open);
    diagnostic.line = *number;
    verdict = line.substr(close + 3);
    verdict = verdict.substr(0, verdict.find(':'));
    break;
  }
  diagnostic.is_error = contains(verdict, "error") || contains(verdict, "Error") || contains(verdict, "fatal");
  if (diagnostic.path.ends_with("__nv_name_map")) diagnostic.place = Diagnostic::Place::expression;
  if (diagnostic.path.starts_with(kProbePath)) diagnostic.place = Diagnostic::Place::probe;
  return diagnostic;
}

bool is_summary(std::string_view line) {
  return contains(line, " detected in the compilation of ") || line.starts_with("Compilation terminated") ||
         line.starts_with("Remark: The warnings can be suppressed") || line.starts_with("Error limit reached");
}

}  // namespace

// "... at line 12 of /<source>/k.cu", or "... at line 12" for the file of the line before.
std::pair<std::string, std::size_t> Diagnostic::origin() const {
  constexpr std::string_view kMark = " at line ";
  std::pair<std::string, std::size_t> found{path, line};
  for (const std::string_view row : split(text, "\n")) {
    const std::size_t at = row.rfind(kMark);
    if (at == std::string_view::npos ||
        !(contains(row, "instantiation of ") || contains(row, "implicit generation of ")))
      continue;
    const std::string_view rest = row.substr(at + kMark.size());
    const std::size_t space = std::min(rest.find(' '), rest.size());
    found.second = parse_unsigned(rest.substr(0, space)).value_or(found.second);
    if (rest.substr(space).starts_with(" of ")) found.first = trim(rest.substr(space + 4));
  }
  return found;
}

Diagnostic Diagnostic::without_quote() const {
  std::vector<std::string_view> rows = split(text, "\n");
  const auto caret = std::ranges::find(rows, "^", trim);
  if (caret != rows.end() && caret - rows.begin() >= 2) rows.erase(caret - 1, caret + 1);
  Diagnostic result{place, is_error, path, line, {}};
  for (const std::string_view row : rows) result.text.append(row).append("\n");
  return result;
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
  Resources ignored;
  Resources* current = &ignored;
  for (const std::string_view line : split(text, "\n")) {
    if (line.starts_with("ptxas info") || line.starts_with("ptxas         .") ||
        contains(line, " bytes stack frame, ")) {
      // The time would make the entries of one compile differ.
      if (!contains(line, "Compile time")) statistics.append(line).append("\n");
      if (const auto entry = between(line, "entry function '", '\''); !entry.empty())
        current = &resources[std::string(entry)];
      if (const auto function = between(line, "Function properties for ", '\n'); !function.empty()) {
        const auto found = resources.find(std::string(function));
        current = found == resources.end() ? &ignored : &found->second;
      }
      read_count(line, " bytes stack frame", current->stack_bytes);
      read_count(line, " bytes spill stores", current->spill_store_bytes);
      read_count(line, " bytes spill loads", current->spill_load_bytes);
      read_count(line, " registers", current->registers);
      read_count(line, " bytes smem", current->static_shared_bytes);
    } else if (!is_summary(line) && !trim(line).empty()) {
      const bool continues = line.starts_with(' ') || line.starts_with('\t') || contains(line, "): note");
      if (diagnostics.empty() || !continues) diagnostics.push_back(open_diagnostic(line));
      diagnostics.back().text.append(line).append("\n");
    }
  }
}

bool Log::has_error_in(Diagnostic::Place place) const {
  return std::ranges::any_of(diagnostics, [&](const Diagnostic& item) { return item.is_error && item.place == place; });
}

std::string Log::about(Diagnostic::Place place) const {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.place == place) text.append(text.empty() ? "" : "\n").append(diagnostic.text);
  }
  return text;
}

std::string missing_header(std::string_view log) { return std::string(between(log, " open source file \"", '"')); }

}  // namespace cukiln
