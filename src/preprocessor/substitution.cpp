// The rules are the standard's, with g++'s for `, ##__VA_ARGS__` and for the spaces in a string that `#` makes.
#include "preprocessor/substitution.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "model/limits.hpp"
#include "preprocessor/scanner.hpp"
#include "source/line_marker.hpp"

namespace cukiln::pp {
namespace {

constexpr Token kPlacemarker{.kind = Token::Kind::placemarker};

bool has_text(const Token& token) { return !token.text.empty(); }

bool is_used_as_written(const Part& parameter, bool follows_paste) {
  return parameter.is_stringified || parameter.is_pasted_to_next || follows_paste;
}

class Substitution {
 public:
  Substitution(const Macro& macro, const Arguments& arguments, const ExpandArgument& expand, MacroTable& table)
      : macro_(macro), arguments_(arguments), expand_(expand), table_(table), expanded_(arguments.written.size()) {}

  // The order shows in `__COUNTER__`. g++ does this first, and even in a `__VA_OPT__` that it then leaves out.
  void expand_arguments_of(const std::vector<Part>& parts) {
    bool follows_paste = false;
    for (const Part& part : parts) {
      if (part.kind == Part::Kind::parameter && !is_used_as_written(part, follows_paste)) expanded(part.parameter);
      expand_arguments_of(part.parts);
      follows_paste = part.is_pasted_to_next;
    }
  }

  TokenList replace(const std::vector<Part>& parts) {
    TokenList result;
    result.reserve(parts.size());
    bool follows_paste = false;
    for (const Part& part : parts) {
      if (part.kind == Part::Kind::token && !follows_paste) {
        result.push_back(part.token);
      } else {
        add(part, follows_paste, result);
      }
      follows_paste = part.is_pasted_to_next;
    }
    return result;
  }

 private:
  void add(const Part& part, bool follows_paste, TokenList& result) {
    TokenList made;
    Tokens tokens = tokens_for(part, follows_paste, made);
    if (!follows_paste && &part != macro_.parts.data()) result.push_back(start_of_replacement(part.token));
    while (follows_paste && !tokens.empty() && tokens.front().is_padding()) tokens = tokens.subspan(1);
    while (part.is_pasted_to_next && !tokens.empty() && tokens.back().is_padding())
      tokens = tokens.first(tokens.size() - 1);

    if (follows_paste && result.back().is(",") && is_variable_arguments(part)) {
      result.back().is_idle_comma = tokens.empty();
      if (arguments_.are_variable_ones_absent) result.back() = kPlacemarker;
    } else if (follows_paste && !tokens.empty()) {
      paste(result, tokens.front());
      tokens = tokens.subspan(1);
    } else if (!follows_paste && tokens.empty() && part.is_pasted_to_next) {
      result.push_back(kPlacemarker);
    }
    check_size_of_expansion(result.size() + tokens.size());
    result.insert(result.end(), tokens.begin(), tokens.end());
    if (!part.is_pasted_to_next && part.kind != Part::Kind::token) result.push_back(kEndOfReplacement);
  }

  // The result may be a view of `made`.
  Tokens tokens_for(const Part& part, bool follows_paste, TokenList& made) {
    if (part.kind == Part::Kind::token) return {&part.token, 1};
    Tokens tokens;
    if (part.kind == Part::Kind::if_arguments) {
      if (std::ranges::any_of(expanded(macro_.parameter_count - 1), has_text)) made = replace(part.parts);
      tokens = made;
    } else if (is_used_as_written(part, follows_paste)) {
      tokens = arguments_.written[part.parameter];
    } else {
      tokens = expanded(part.parameter);
    }
    if (!part.is_stringified) return tokens;
    made = {stringified(tokens)};
    return made;
  }

  // An argument is expanded at most once.
  Tokens expanded(std::size_t parameter) {
    const Tokens written = arguments_.written[parameter];
    const auto is_macro = [](const Token& token) { return token.name != nullptr && token.name->macro != nullptr; };
    std::optional<TokenList>& tokens = expanded_[parameter];
    if (!tokens && std::ranges::none_of(written, is_macro)) return written;
    if (!tokens) tokens = expand_(written);
    return *tokens;
  }

  [[nodiscard]] bool is_variable_arguments(const Part& part) const {
    return macro_.is_variadic && part.kind == Part::Kind::parameter && !part.is_stringified &&
           part.parameter + 1 == macro_.parameter_count;
  }

  // Only the backslashes and quotes inside literals are escaped.
  Token stringified(Tokens tokens) {
    TokenList escaped(tokens.begin(), tokens.end());
    Token string{.kind = Token::Kind::literal, .is_string_of_expansion = tokens.empty()};
    for (Token& token : escaped) {
      string.is_imitated = string.is_imitated || token.is_imitated;
      string.is_string_of_expansion = string.is_string_of_expansion || token.is_from_macro;
      if (token.kind == Token::Kind::literal) token.text = table_.keep(with_escapes(token.text));
    }
    string.text = table_.keep(fmt::format("\"{}\"", spelling_of(escaped)));
    return string;
  }

  // Two tokens that do not make one are an error to g++. They stay apart here, as they do under NVRTC.
  void paste(TokenList& result, const Token& right) {
    Token& left = result.back();
    if (!has_text(left)) {
      left = right;
    } else if (has_text(right)) {
      const std::string_view text = table_.keep(std::string(left.text).append(right.text));
      Token pasted = token_at_start(text);
      if (pasted.text.size() != text.size()) return result.push_back(right);
      pasted.name = pasted.is_word() ? &table_.name(text) : nullptr;
      pasted.has_space_before = left.has_space_before;
      pasted.is_pasted = true;
      pasted.is_imitated = left.is_imitated || right.is_imitated;
      left = pasted;
    }
  }

  const Macro& macro_;
  const Arguments& arguments_;
  const ExpandArgument& expand_;
  MacroTable& table_;
  std::vector<std::optional<TokenList>> expanded_;
};

}  // namespace

TokenList substitute(const Macro& macro, const Arguments& arguments, const ExpandArgument& expand, MacroTable& table) {
  Substitution substitution(macro, arguments, expand, table);
  if (macro.is_variadic) substitution.expand_arguments_of(macro.parts);
  TokenList result = substitution.replace(macro.parts);
  std::erase_if(result, [](const Token& token) { return token.kind == Token::Kind::placemarker; });
  return result;
}

void check_size_of_expansion(std::size_t token_count) {
  if (token_count > limits::kMacroTokens)
    throw SourceError(fmt::format("the expansion of a macro has more than {} tokens", limits::kMacroTokens));
}

}  // namespace cukiln::pp
