// The expander asks for each token, and the directives that lie before it are carried out on the way. So a directive
// among a macro's arguments takes effect before the macro expands, as it does under g++.
#include "preprocessor/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "model/limits.hpp"
#include "model/virtual_path.hpp"
#include "source/lexer.hpp"
#include "source/line_marker.hpp"
#include "util/text.hpp"

namespace cukiln::pp {

Result preprocess(const Input& input) { return Reader(input).run(); }

Reader::Reader(const Input& input) : input_(input), headers_(input) { define_builtin_macros(); }

Result Reader::run() {
  try {
    read_text(kOptionsPath, input_.definitions);
    // The compiler may list a macro more than once.
    result_.log.clear();
    for (const std::string& path : {input_.prelude, input_.path}) {
      if (path.empty()) continue;
      open({.header = headers_.at(path)});
      read_open_files();
    }
    read_text(input_.path, input_.epilogue);
  } catch (const SourceError& error) {
    report("catastrophic error", error.what(), error.place() ? *error.place() : place());
  }
  result_.text = output_.finish();
  result_.macros = table_.macro_names();
  return std::move(result_);
}

void Reader::read_text(std::string_view path, std::string text) {
  open({.header = &texts_.emplace_back(path, File{.identity = "", .text = std::move(text)})});
  read_open_files();
}

void Reader::open(FoundHeader found) {
  if (files_.size() > limits::kIncludeDepth)
    throw SourceError(fmt::format("includes are nested more than {} deep", limits::kIncludeDepth));
  files_.push_back({.found = found, .scanner = Scanner(found.header->content), .shown_path = found.header->path});
  output_.set_file(file().shown_path);
}

void Reader::read_open_files() {
  Expander expander(*this);
  for (Token token = expander.next(); !token.is_end(); token = expander.next()) {
    if (token.is("_Pragma")) {
      write_pragma_operator(expander, token);
    } else {
      output_.write(token);
      if (is_imitated_string(token))
        output_.write({.text = input_.imitations.mark, .line = token.line, .kind = Token::Kind::word});
    }
  }
  close_file();
}

bool Reader::is_imitated_string(const Token& token) const {
  if (!token.is_string_of_expansion || input_.imitations.mark.empty()) return false;
  const auto may_be_macro = [&](const cukiln::Token& part) {
    return part.is_word() && input_.imitations.may_lack(part.text);
  };
  return token.is_imitated || std::ranges::any_of(lex(token.text.substr(1, token.text.size() - 2)), may_be_macro);
}

void Reader::close_file() {
  if (!file().conditionals.empty())
    throw SourceError("the #endif for this directive is missing", file().conditionals.back().place);
  files_.pop_back();
  if (!files_.empty()) output_.set_file(file().shown_path);
}

void Reader::write_pragma_operator(Expander& expander, const Token& keyword) {
  std::array tokens{keyword, expander.next_with_text(), expander.next_with_text(), expander.next_with_text()};
  if (!tokens[1].is("(") || !tokens[2].text.ends_with('"') || !tokens[3].is(")"))
    throw SourceError("_Pragma takes one string in parentheses");
  Scanner scanner(texts_.emplace_back("", File{.identity = "", .text = text_in_literal(tokens[2].text)}).content);
  TokenList words;
  for (Token word = scanner.next_in_line(); !word.is_end(); word = scanner.next_in_line()) {
    if (word.is_word()) word.name = &table_.name(word.text);
    words.push_back(word);
  }
  if (obey_pragma(words)) return;
  tokens[2].text = table_.keep(as_string_literal(text_for_compiler(words)));
  for (Token& token : tokens) {
    token.line = keyword.line;
    output_.write(token);
  }
}

Token Reader::next_token() {
  while (true) {
    const Scanner start = file().scanner;
    const Token token = next_in_line();
    if (start.is_at_line_start() && token.is_hash()) {
      read_directive(start);
    } else if (!token.is_end()) {
      return token;
    } else if (!file().scanner.start_next_line()) {
      if (files_.size() == 1) return token;
      close_file();
    }
  }
}

Token Reader::next_in_line() {
  Token token = file().scanner.next_in_line();
  token.line += file().line_offset;
  if (token.is_word()) token.name = &table_.name(token.text);
  count_tokens(1);
  return token;
}

TokenList Reader::rest_of_line() {
  TokenList tokens;
  for (Token token = next_in_line(); !token.is_end(); token = next_in_line()) tokens.push_back(token);
  return tokens;
}

void Reader::count_tokens(std::size_t count) {
  constexpr std::size_t kTokensBetweenChecks = std::size_t{1} << 18;
  const std::size_t checks_before = token_count_ / kTokensBetweenChecks;
  token_count_ += count;
  if (token_count_ / kTokensBetweenChecks == checks_before) return;
  if (input_.check_in) input_.check_in();
  if (token_count_ > limits::kPreprocessorTokens)
    throw SourceError(fmt::format("preprocessing takes more than {} tokens", limits::kPreprocessorTokens));
}

Place Reader::place() {
  return {file().shown_path, file().scanner.line() + file().line_offset, file().scanner.text_of_line()};
}

void Reader::report(std::string_view severity, std::string_view message, const Place& place) {
  result_.log += fmt::format("{}({}): {}: {}\n", place.path, place.line, severity, replace_all(message, "\n", " "));
  const std::string_view quote = trim(place.text);
  if (!quote.empty()) result_.log += fmt::format("  {}\n  ^\n", quote);
}

}  // namespace cukiln::pp
