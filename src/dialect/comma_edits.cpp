// NVRTC drops the comma whenever the variable arguments are empty. g++ drops it only if they are absent, as in `F(1)`.
// It keeps it in `F(1,)`, and under `-std` also in `G()`, where `...` is the only parameter. Both keep it if the
// argument is a macro that expands to nothing. So a last argument that may be empty gets such a macro.
//
// Nearly all these macros pass their arguments to a function such as `printf`. A comma that stays there is a syntax
// error under nvcc. Their calls are left alone, so they cost nothing, and a source for NVRTC can rely on its rule.
//
// A mark would change what `##` makes of its argument. So a macro that may pass its arguments to a `##` is left alone
// too.
#include "dialect/comma_edits.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "dialect/preprocessor_marks.hpp"
#include "dialect/splicer.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

constexpr int kDeepestCall = 8;

// The name or the `)` before the innermost `(` that is open at `i`; empty if there is none.
std::string_view callee_around(Tokens tokens, std::size_t i) {
  for (int depth = 0; i-- > 1;) {
    if (tokens[i].is(")")) ++depth;
    if (tokens[i].is("(") && depth-- == 0)
      return tokens[i - 1].is_word() || tokens[i - 1].is(")") ? tokens[i - 1].text : "";
  }
  return "";
}

// Whether the variable arguments at `i` of a replacement end up as the last arguments of a function.
bool goes_to_function(const MacroDefinition& macro, std::size_t i, const SourceWords& words, int depth = 0) {
  const std::string_view callee = callee_around(macro.replacement, i);
  const bool is_last = i + 1 < macro.replacement.size() && macro.replacement[i + 1].is(")");
  if (!is_last || callee.empty() || has(macro.parameters, callee) || macro.is_stringified(i)) return false;
  return depth < kDeepestCall &&
         std::ranges::all_of(
             words.definitions_of(callee),
             [&](const MacroDefinition& next) {
               for (std::size_t j = 0; next.is_variadic && j < next.replacement.size(); ++j) {
                 if (next.replacement[j].is(next.parameters.back()) && !goes_to_function(next, j, words, depth + 1))
                   return false;
               }
               return next.is_variadic;
             });
}

// Whether the variable arguments at `i` of a replacement, which are not yet expanded, may become an operand of `##`.
bool may_be_pasted(const MacroDefinition& macro, std::size_t i, const SourceWords& words, int depth = 0) {
  const std::string_view callee = callee_around(macro.replacement, i);
  // A parameter, or the result of another call, may be the name of any macro.
  if (depth == kDeepestCall || callee == ")" || has(macro.parameters, callee)) return true;
  return std::ranges::any_of(words.definitions_of(callee), [&](const MacroDefinition& next) {
    for (std::size_t j = 0; j < next.replacement.size(); ++j) {
      if (!next.is_pasted(j) || !has(next.parameters, next.replacement[j].text)) continue;
      if (!next.may_swallow_comma(j) || may_be_pasted(next, j, words, depth + 1)) return true;
    }
    return !next.is_function_like;
  });
}

bool needs_marks(const MacroDefinition& macro, const SourceWords& words) {
  bool does_comma_matter = false;
  for (std::size_t i = 0; i < macro.replacement.size(); ++i) {
    if (!macro.may_swallow_comma(i)) continue;
    if (may_be_pasted(macro, i, words)) return false;
    does_comma_matter |= !goes_to_function(macro, i, words);
  }
  return does_comma_matter;
}

// For each macro that needs marks, and for its other names, the count of its parameters.
using CommaMacros = std::map<std::string_view, std::size_t>;

void add_with_aliases(std::string_view name, std::size_t count, const SourceWords& words, CommaMacros& macros) {
  if (!macros.emplace(name, count).second) return;
  for (const std::string_view other : words.macros_with(name)) {
    const auto ends_with_name = [&](const MacroDefinition& definition) {
      return !definition.is_function_like && !definition.replacement.empty() && definition.replacement.back().is(name);
    };
    if (std::ranges::any_of(words.definitions_of(other), ends_with_name)) add_with_aliases(other, count, words, macros);
  }
}

CommaMacros find_comma_macros(const SourceWords& words, GnuExtensions extensions) {
  CommaMacros macros;
  for (const std::string_view name : words.macros_with(SourceWords::kCommaAndPaste)) {
    for (const MacroDefinition& macro : words.definitions_of(name)) {
      const bool is_read_alike = macro.parameters.size() == 1 && extensions == GnuExtensions::on;
      if (!is_read_alike && needs_marks(macro, words)) add_with_aliases(name, macro.parameters.size(), words, macros);
    }
  }
  return macros;
}

class CommaEditor {
 public:
  CommaEditor(std::string_view text, CommaMacros macros) : text_(text), macros_(std::move(macros)) {}

  std::optional<std::string> run() {
    const std::vector<Token> tokens = lex(text_);
    find_calls(tokens, nullptr);
    for (const Token& token : tokens) {
      const std::optional<MacroDefinition> definition = definition_in(token);
      if (definition) find_calls(definition->replacement, &*definition);
    }
    Splicer splicer(text_);
    for (const auto& [offset, last] : last_tokens_)
      splicer.replace(last.text, std::string(last.text).append(last.is_word() ? " " : "").append(kNoTokensMark));
    return splicer.finish();
  }

 private:
  static std::optional<MacroDefinition> definition_in(const Token& token) {
    if (token.kind != Token::Kind::directive) return std::nullopt;
    const std::vector<Token> words = lex_directive(token);
    if (words.size() < 2 || !words[0].is("define")) return std::nullopt;
    return MacroDefinition(token);
  }

  // `caller` is the macro whose replacement `tokens` are, if any.
  void find_calls(Tokens tokens, const MacroDefinition* caller) {
    for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
      if (!tokens[i + 1].is("(")) continue;
      const auto macro = macros_.find(tokens[i].text);
      if (macro == macros_.end()) continue;
      const std::vector<std::size_t> ends = ends_of_macro_arguments(tokens, i + 1);
      if (ends.empty()) continue;

      const Token& last = tokens[ends.back() - 1];
      const bool is_empty = last.is(",") || last.is("(");
      const bool is_parameter = caller != nullptr && has(caller->parameters, last.text);
      const bool is_forwarded = is_parameter && caller->is_variadic && last.is(caller->parameters.back());
      // After `, ##`, an empty argument takes the comma with it, and after `#` it is a string.
      if (is_parameter && tokens[ends.back() - 2].is("#")) continue;
      const bool needs_mark = is_forwarded || (ends.size() == macro->second && (is_empty || is_parameter));
      if (needs_mark) last_tokens_.emplace(offset_in(text_, last.text), last);
    }
  }

  std::string_view text_;
  CommaMacros macros_;
  // The tokens after which a mark goes, by their offsets.
  std::map<std::size_t, Token> last_tokens_;
};

}  // namespace

std::optional<std::string> with_commas_of_gnu(std::string_view text, const SourceWords& words,
                                              GnuExtensions extensions) {
  CommaMacros macros = find_comma_macros(words, extensions);
  if (macros.empty()) return std::nullopt;
  return CommaEditor(text, std::move(macros)).run();
}

}  // namespace cukiln
