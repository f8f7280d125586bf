// The macros whose values the preprocessor computes, and the operators such as `__has_include`, which count as macros.
#include <fmt/format.h>

#include <utility>

#include "preprocessor/reader.hpp"
#include "source/line_marker.hpp"

namespace cukiln::pp {
namespace {

void expect(Expander& expander, std::string_view spelling, const Token& after) {
  if (!expander.next_with_text().is(spelling))
    throw SourceError(fmt::format("expected a \"{}\" in this use of {}", spelling, after.text));
}

// `__has_builtin(x)`, with the macros in its operand expanded.
std::string read_question(Expander& expander, const Token& use) {
  expect(expander, "(", use);
  std::string operand;
  for (Token token = expander.next_with_text(); !token.is(")"); token = expander.next_with_text()) {
    if (!token.is_word() && !token.is("::")) throw SourceError(fmt::format("{} takes a name", use.text));
    operand += token.text;
  }
  return fmt::format("{}({})", use.text, operand);
}

}  // namespace

// The name keeps its quotes or angle brackets. Between brackets that are written out, no macro expands.
std::string Reader::read_header_name(Expander& expander) {
  const Token first = expander.next_with_text();
  if (first.text.size() > 2 && (first.text.ends_with('"') || first.text.ends_with('>'))) return std::string(first.text);
  if (!first.is("<")) throw SourceError("expected a file name");
  TokenList tokens{first};
  while (!tokens.back().is(">")) {
    tokens.push_back(first.is_from_macro ? expander.next_with_text() : expander.next_as_written());
    if (tokens.back().is_end()) throw SourceError("expected a \">\"");
  }
  return spelling_of(tokens);
}

void Reader::define_builtin_macros() {
  const auto define_operator = [&](std::string_view name, decltype(Macro::compute) compute) {
    table_.define(table_.name(name), {.compute = std::move(compute)});
  };
  const auto define_value = [&](std::string_view name, auto value) {
    define_operator(name, [value](Expander& /*expander*/, const Token& /*use*/) { return std::string(value()); });
  };

  define_operator("__LINE__",
                  [](Expander& expander, const Token& use) { return std::to_string(expander.line_at(use)); });
  define_value("__FILE__", [this] { return as_string_literal(file().shown_path); });
  define_value("__FILE_NAME__",
               [this] { return as_string_literal(file().shown_path.substr(file().shown_path.rfind('/') + 1)); });
  define_value("__BASE_FILE__", [this] { return as_string_literal(input_.path); });
  define_value("__INCLUDE_LEVEL__", [this] { return std::to_string(files_.size() - 1); });
  define_value("__COUNTER__", [this] { return std::to_string(counter_++); });
  // The real time would make each build of the same inputs differ.
  define_value("__DATE__", [] { return "\"Jan  1 1970\""; });
  define_value("__TIME__", [] { return "\"00:00:00\""; });

  for (const Search search : {Search::from_start, Search::after_includer}) {
    const auto has_header = [this, search](Expander& expander, const Token& use) {
      expect(expander, "(", use);
      const std::string operand = read_header_name(expander);
      expect(expander, ")", use);
      return std::string(headers_.find(operand, file().found, search) ? "1" : "0");
    };
    define_operator(search == Search::from_start ? "__has_include" : "__has_include_next", has_header);
  }
  for (const std::string& name : input_.feature_tests) {
    define_operator(name, [this](Expander& expander, const Token& use) {
      const std::string question = read_question(expander, use);
      return input_.answer(question, file().found.header->path);
    });
  }
}

}  // namespace cukiln::pp
