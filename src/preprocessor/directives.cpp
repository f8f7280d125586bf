// The directives other than `#if` and its like. Each leaves the scanner at the end of its line.
#include <fmt/format.h>

#include <limits>

#include "preprocessor/reader.hpp"
#include "source/line_marker.hpp"
#include "util/text.hpp"

namespace cukiln::pp {

void Reader::read_directive(const Scanner& start) {
  const Token name = next_in_line();
  if (name.is_end() || read_conditional(name.text, start)) return;
  if (name.is("define")) return define();
  if (name.is("include") || name.is("include_next") || name.is("import")) return include(name.text);
  if (name.is("pragma")) return read_pragma(name.line);
  if (name.is("undef")) {
    read_macro_name().macro = nullptr;
    return file().scanner.skip_rest_of_line();
  }

  TokenList operands = rest_of_line();
  if (name.is("error")) throw SourceError("#error directive: " + spelling_of(operands));
  if (name.is("warning")) return report("warning #1105-D", "#warning directive: " + spelling_of(operands), place());
  // `# 12 "path"` is short for `#line 12 "path"`.
  if (name.kind == Token::Kind::literal) operands.insert(operands.begin(), name);
  if (name.is("line") || name.kind == Token::Kind::literal) return set_line(operands);
  if (!name.is("ident") && !name.is("sccs")) throw SourceError("unrecognized preprocessing directive");
}

void Reader::define() {
  TokenList tokens = rest_of_line();
  if (tokens.empty() || !tokens.front().is_word()) throw SourceError("expected an identifier");
  const Imitations& imitations = input_.imitations;
  const bool is_imitated =
      !imitations.mark.empty() && imitations.is_imitated(file().found.header->path, tokens.front().text);
  for (Token& token : tokens) token.is_imitated = is_imitated;
  Name& name = *tokens.front().name;
  Macro macro = read_macro(Tokens(tokens).subspan(1));
  macro.is_imitated = is_imitated;
  if (name.macro != nullptr && !are_alike(*name.macro, macro))
    report("warning #47-D", fmt::format("incompatible redefinition of macro \"{}\"", tokens.front().text), place());
  table_.define(name, std::move(macro));
}

Name& Reader::read_macro_name() {
  const Token token = next_in_line();
  if (!token.is_word()) throw SourceError("expected an identifier");
  return *token.name;
}

void Reader::include(std::string_view directive) {
  std::string operand(file().scanner.header_name().value_or(""));
  const TokenList rest = rest_of_line();
  if (operand.empty()) {
    Expander expander(*this, rest);
    operand = read_header_name(expander);
    expander.rest();
  }
  const Search search = directive == "include_next" ? Search::after_includer : Search::from_start;
  const std::optional<FoundHeader> found = headers_.find(operand, file().found, search);
  if (!found) throw SourceError(fmt::format("cannot open source file \"{}\"", operand.substr(1, operand.size() - 2)));
  if (read_once_.contains(found->header->identity)) return;
  if (directive == "import") read_once_.insert(found->header->identity);
  open(*found);
}

void Reader::set_line(Tokens operands) {
  TokenList tokens = Expander(*this, operands).rest();
  std::erase_if(tokens, [](const Token& token) { return token.is_padding(); });
  const auto line = tokens.empty() ? std::nullopt : parse_unsigned(replace_all(tokens.front().text, "'", ""));
  if (!line || *line > std::numeric_limits<std::int32_t>::max()) throw SourceError("invalid line number");
  if (tokens.size() > 1 && !tokens[1].text.starts_with('"')) throw SourceError("expected a file name");
  if (tokens.size() > 1) file().shown_path = table_.keep(path_in_marker(tokens[1].text));
  file().line_offset = static_cast<std::uint32_t>(*line) - (file().scanner.line() + 1);
  output_.set_file(file().shown_path);
}

void Reader::read_pragma(std::uint32_t line) {
  const TokenList words = rest_of_line();
  if (!obey_pragma(words)) output_.write_directive(line, "#pragma " + text_for_compiler(words));
}

std::string Reader::text_for_compiler(Tokens pragma) {
  if (pragma.size() < 2 || !pragma.front().is("unroll")) return spelling_of(pragma);
  return "unroll " + spelling_of(Expander(*this, pragma.subspan(1)).rest());
}

// Returns whether the pragma is the preprocessor's own. Any other is for the compiler.
bool Reader::obey_pragma(Tokens words) {
  if (words.empty()) return true;
  if (words[0].is("once")) {
    read_once_.insert(file().found.header->identity);
    return true;
  }
  if (words.size() > 2 && words[0].is("GCC") && words[1].is("error")) throw SourceError("#" + spelling_of(words));
  if (!words[0].is("push_macro") && !words[0].is("pop_macro")) return false;
  if (words.size() < 4 || !words[2].text.ends_with('"'))
    throw SourceError(fmt::format("{} takes the name of a macro as a string in parentheses", words[0].text));
  Name& name = table_.name(table_.keep(text_in_literal(words[2].text)));
  if (words[0].is("push_macro")) {
    table_.push(name);
  } else {
    table_.pop(name);
  }
  return true;
}

}  // namespace cukiln::pp
