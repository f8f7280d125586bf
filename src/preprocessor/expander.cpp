// A macro's replacement goes on a stack, from which it is read before the rest of the file. The macro is disabled until
// reading has gone past the end of that replacement.
#include "preprocessor/expander.hpp"

#include <fmt/format.h>

#include <utility>

#include "model/limits.hpp"
#include "preprocessor/scanner.hpp"

namespace cukiln::pp {
namespace {

// Padding that `Spacing` would ignore is left out. With nested calls, most of the tokens would be such.
void append(TokenList& tokens, const Token& token) {
  constexpr std::size_t kUsualLength = 16;
  if (tokens.empty()) tokens.reserve(kUsualLength);
  const auto follows = [&](Token::Kind kind) { return !tokens.empty() && tokens.back().kind == kind; };
  const bool ends_empty_replacement =
      token.kind == Token::Kind::replacement_end && follows(Token::Kind::replacement_start);
  if (ends_empty_replacement && !tokens.back().has_space_before) tokens.pop_back();
  if (!token.is_padding() || !follows(token.kind)) tokens.push_back(token);
}

}  // namespace

Token Expander::next() {
  const Token token = read();
  if (token.name == nullptr || token.name->macro == nullptr || token.is_painted) return token;
  const Macro& macro = *token.name->macro;
  if (depth_ == 0 && !token.is_from_macro) {
    outermost_ = token;
    has_vanished_imitation_ = false;
  }
  if (macro.is_function_like && !find_parenthesis()) return token;

  if (++depth_ > limits::kMacroDepth)
    throw SourceError(fmt::format("calls of macros are nested more than {} deep", limits::kMacroDepth));
  TokenList replacement = replacement_of(token, macro);
  --depth_;
  if (depth_ > 0 && macro.is_imitated && macro.parts.empty()) has_vanished_imitation_ = true;
  // The arguments of a macro that an imitated one calls may be the user's.
  const bool is_imitated = token.is_imitated && !macro.is_function_like;
  for (Token& made : replacement) {
    made.line = token.line;
    made.is_from_macro = true;
    made.is_imitated = made.is_imitated || is_imitated || (has_vanished_imitation_ && made.is_string_of_expansion);
  }
  push(std::move(replacement), token.name);
  return start_of_replacement(token);
}

Token Expander::next_with_text() {
  Token token = next();
  while (token.is_padding()) token = next();
  return token;
}

Token Expander::next_as_written() {
  Token token = read();
  while (token.is_padding()) token = read();
  return token;
}

TokenList Expander::rest() {
  TokenList tokens;
  for (Token token = next(); !token.is_end(); token = next()) {
    append(tokens, token);
    check_size_of_expansion(held_tokens_ + tokens.size());
  }
  return tokens;
}

// If the outermost macro has no parameters, g++ gives its line even to arguments that follow it in the file.
std::uint32_t Expander::line_at(const Token& use) const {
  const Macro* const macro = outermost_.name->macro;
  return macro != nullptr && macro->is_function_like ? use.line : outermost_.line;
}

Token Expander::read() {
  if (contexts_.empty()) return host_.next_token();
  Context& context = contexts_.back();
  if (context.rest.empty()) {
    if (context.is_bound) return {};
    pop();
    return kEndOfReplacement;
  }
  Token token = context.rest.front();
  context.rest = context.rest.subspan(1);
  if (token.name != nullptr && token.name->is_disabled) token.is_painted = true;
  return token;
}

void Expander::push(TokenList tokens, Name* name) {
  Context& context = contexts_.emplace_back(Context{.owned = std::move(tokens), .name = name});
  context.rest = context.owned;
  hold_tokens(context.owned.size());
  if (name != nullptr) name->is_disabled = true;
}

void Expander::pop() {
  if (Name* const name = contexts_.back().name) name->is_disabled = false;
  held_tokens_ -= contexts_.back().owned.size();
  contexts_.pop_back();
}

// Reads up to and including the `(` of a call. If something else comes first, the padding before it is put back.
bool Expander::find_parenthesis() {
  const auto is_at_padding = [&] {
    if (contexts_.empty()) return false;
    const Context& context = contexts_.back();
    return context.rest.empty() ? !context.is_bound : context.rest.front().is_padding();
  };
  TokenList padding;
  while (is_at_padding()) append(padding, read());
  const bool is_found = contexts_.empty() ? host_.is_at_parenthesis()
                                          : !contexts_.back().rest.empty() && contexts_.back().rest.front().is("(");
  if (is_found) read();
  if (!is_found && !padding.empty()) push(std::move(padding), nullptr);
  return is_found;
}

Arguments Expander::read_arguments(const Token& use, const Macro& macro) {
  const Place place = host_.place();
  std::vector<TokenList> written(1);
  written.reserve(macro.parameter_count);
  for (int depth = 0;;) {
    const Token token = read();
    if (token.is_end())
      throw SourceError(fmt::format("the call of macro \"{}\" has no closing \")\"", use.text), place);
    if (depth == 0 && token.is(")")) break;
    if (token.is("(")) ++depth;
    if (token.is(")")) --depth;
    const bool takes_commas = macro.is_variadic && written.size() == macro.parameter_count;
    if (depth == 0 && token.is(",") && !takes_commas) {
      written.emplace_back();
    } else if (!token.is_padding() || !written.back().empty()) {
      append(written.back(), token);
    }
  }
  for (TokenList& argument : written) {
    while (!argument.empty() && argument.back().is_padding()) argument.pop_back();
  }

  const bool is_empty = written.size() == 1 && written.front().empty();
  if (written.size() > macro.parameter_count && !is_empty)
    throw SourceError(fmt::format("too many arguments in invocation of macro \"{}\"", use.text), place);
  if (written.size() + (macro.is_variadic ? 1 : 0) < macro.parameter_count)
    throw SourceError(fmt::format("too few arguments in invocation of macro \"{}\"", use.text), place);
  // If `...` is the only parameter, `G()` could have no argument or an empty one.
  const bool are_absent = written.size() < macro.parameter_count || (is_empty && !host_.is_strict());
  written.resize(macro.parameter_count);
  return {.written = std::move(written), .are_variable_ones_absent = are_absent};
}

TokenList Expander::expand_argument(Tokens argument) {
  contexts_.push_back({.rest = argument, .is_bound = true});
  TokenList tokens = rest();
  pop();
  return tokens;
}

TokenList Expander::replacement_of(const Token& use, const Macro& macro) {
  if (macro.compute) return {token_at_start(host_.table().keep(macro.compute(*this, use)))};
  const Arguments arguments = macro.is_function_like ? read_arguments(use, macro) : Arguments();
  std::size_t argument_tokens = 0;
  for (const TokenList& argument : arguments.written) argument_tokens += argument.size();
  hold_tokens(argument_tokens);
  const auto expand = [&](Tokens argument) {
    TokenList expanded = expand_argument(argument);
    argument_tokens += expanded.size();
    hold_tokens(expanded.size());
    return expanded;
  };
  TokenList replacement = substitute(macro, arguments, expand, host_.table());
  held_tokens_ -= argument_tokens;
  return replacement;
}

void Expander::hold_tokens(std::size_t count) {
  held_tokens_ += count;
  check_size_of_expansion(held_tokens_);
  host_.count_tokens(count + 1);
}

}  // namespace cukiln::pp
