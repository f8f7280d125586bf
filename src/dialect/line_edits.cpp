// To g++, `__LINE__` is the line of the word in the file that has expanded to it. To NVRTC, it is the line of the last
// bracket of the outermost call, and lines that a `\` or a raw string joins count as their first.
//
// Most calls want their first line throughout, and the two agree once the call's line breaks are moved after it. In any
// other call, each use gets marks that give its line (preprocessor_marks.hpp), and the source needs the device view.
#include "dialect/line_edits.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <vector>

#include "dialect/preprocessor_marks.hpp"
#include "dialect/splicer.hpp"
#include "dialect/syntax.hpp"
#include "source/lexer.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

constexpr std::string_view kLineMacro = "__LINE__";

// `__LINE__`, and the stand-ins' macros that lead to it.
constexpr auto kLineMacros = std::to_array<std::string_view>(
    {kLineMacro, "assert", "CUDA_KERNEL_ASSERT", "CUDA_KERNEL_ASSERT_MSG", "CUDA_KERNEL_ASSERT_PRINTF"});

// This is far quicker than lexing the whole text.
bool may_have_word(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if (at == 0 || (text[at - 1] != '_' && std::isalnum(static_cast<unsigned char>(text[at - 1])) == 0)) return true;
  }
  return false;
}

// Comments and line breaks become one space, which is also what `#` makes of them.
std::string on_one_line(Tokens call) {
  std::string line;
  const char* end_of_last = call.front().text.data();
  for (const Token& token : call) {
    if (token.text.data() != end_of_last) line += ' ';
    line += token.text;
    end_of_last = token.text.data() + token.text.size();
  }
  return line;
}

struct Line {
  std::size_t number = 1;
  // A `\` or a raw string joins it to the line before.
  bool is_joined = false;
};

// The line on which each token starts.
std::vector<Line> lines_of(std::string_view text, Tokens tokens) {
  std::vector<Line> lines;
  Line line;
  std::size_t counted = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::string_view passed = text.substr(counted, offset_in(text, tokens[i].text) - counted);
    if (const std::size_t last_break = passed.rfind('\n'); last_break != std::string_view::npos) {
      line.number += std::ranges::count(passed, '\n');
      const bool is_inside_token = i > 0 && last_break < tokens[i - 1].text.size();
      line.is_joined = is_inside_token || passed.substr(0, last_break).ends_with('\\');
    }
    counted += passed.size();
    lines.push_back(line);
    if (tokens[i].kind != Token::Kind::directive) continue;
    // `#line 12` and `# 12` give the number of the next line.
    const std::vector<Token> words = lex_directive(tokens[i]);
    const std::size_t operand = !words.empty() && words[0].is("line") ? 1 : 0;
    if (operand < words.size()) line.number = parse_unsigned(words[operand].text).value_or(line.number + 1) - 1;
  }
  return lines;
}

// A macro and its arguments, with the value of `__LINE__` in it.
struct Stretch {
  TokenRange tokens;
  std::size_t line = 0;
};

class LineEditor {
 public:
  LineEditor(std::string_view text, const SourceWords& words, SourceWords::Words line_macros)
      : words_(words),
        line_macros_(std::move(line_macros)),
        tokens_(lex(text)),
        lines_(lines_of(text, tokens_)),
        splicer_(text) {}

  std::optional<std::string> run() {
    for (std::size_t i = 0; i < tokens_.size();) {
      std::vector<Stretch> stretches;
      const std::size_t end = add_stretches(i, stretches);
      if (!stretches.empty()) correct(stretches);
      i = end;
    }
    return splicer_.finish();
  }

 private:
  // The macros of NVIDIA's headers are not known, but all that take code are in capitals. Marks in the call of a
  // function do no harm.
  [[nodiscard]] bool may_be_macro(const Token& token) const {
    if (!token.is_word()) return false;
    const auto is_lower = [](unsigned char letter) { return std::islower(letter) != 0; };
    return std::ranges::none_of(token.text, is_lower) || line_macros_.contains(token.text) ||
           words_.is_macro(token.text);
  }

  // Whether a macro, or the last word that it expands to, waits for arguments.
  [[nodiscard]] bool takes_arguments(std::string_view macro, int depth = 0) const {
    constexpr int kDeepestAlias = 8;
    if (has(kLineMacros, macro)) return macro != kLineMacro;
    return std::ranges::any_of(words_.definitions_of(macro), [&](const MacroDefinition& definition) {
      if (definition.is_function_like) return true;
      return !definition.replacement.empty() && depth < kDeepestAlias &&
             takes_arguments(definition.replacement.back().text, depth + 1);
    });
  }

  // Whether the macro is only another name for one that takes arguments, as after `#define CHECK CHECK_IMPL`.
  [[nodiscard]] bool is_alias(std::string_view macro) const {
    return !has(kLineMacros, macro) && takes_arguments(macro) &&
           std::ranges::none_of(words_.definitions_of(macro), &MacroDefinition::is_function_like);
  }

  // Whether any definition of the macro expands the argument before the call, so that its words have their own lines.
  // `##` holds an argument back, and it then has the line of the call.
  [[nodiscard]] bool expands_argument(std::string_view macro, std::size_t index) const {
    const auto expands_it = [&](const MacroDefinition& definition) {
      if (definition.parameters.empty()) return !definition.is_function_like;
      const std::string_view parameter = definition.parameters[std::min(index, definition.parameters.size() - 1)];
      for (std::size_t i = 0; i < definition.replacement.size(); ++i) {
        const bool is_held_back = definition.is_stringified(i) || definition.is_pasted(i);
        if (definition.replacement[i].is(parameter) && !is_held_back) return true;
      }
      return false;
    };
    const std::vector<MacroDefinition> definitions = words_.definitions_of(macro);
    return definitions.empty() || std::ranges::any_of(definitions, expands_it);
  }

  // Adds the stretch that starts at `name`, if one does, and then those inside it. Returns the token after it.
  std::size_t add_stretches(std::size_t name, std::vector<Stretch>& stretches, int depth = 0) const {
    constexpr int kDeepestCall = 200;
    if (depth > kDeepestCall || !may_be_macro(tokens_[name])) return name + 1;
    const std::size_t own = stretches.size();
    stretches.push_back({.line = lines_[name].number});

    // In `F(a)(b)`, the first call may expand to the name of another macro.
    std::size_t end = name + 1;
    for (std::vector<std::size_t> ends; !(ends = ends_of_macro_arguments(tokens_, end)).empty();) {
      const std::string_view macro = end == name + 1 ? tokens_[name].text : "";
      // If the outermost macro has no parameters itself, g++ gives its line to all of the call.
      const bool has_one_line = depth == 0 && is_alias(macro);
      for (std::size_t index = 0; index < ends.size(); ++index) {
        const TokenRange argument{end + 1, ends[index]};
        if (!has_one_line && has_line_macro(argument) && expands_argument(macro, index)) {
          for (std::size_t i = argument.begin; i < argument.end;) i = add_stretches(i, stretches, depth + 1);
        }
        end = ends[index];
      }
      ++end;
    }

    stretches[own].tokens = {name, end};
    const bool is_use = has_line_macro({name, end}) && (end > name + 1 || !takes_arguments(tokens_[name].text));
    if (!is_use) stretches.pop_back();
    return end;
  }

  [[nodiscard]] Tokens tokens_in(TokenRange range) const {
    return Tokens(tokens_).subspan(range.begin, range.end - range.begin);
  }

  [[nodiscard]] bool has_line_macro(TokenRange range) const {
    return std::ranges::any_of(tokens_in(range), [&](const Token& token) { return line_macros_.contains(token.text); });
  }

  // The first of `stretches` holds the others.
  void correct(const std::vector<Stretch>& stretches) {
    const Stretch& outermost = stretches.front();
    const Tokens call = tokens_in(outermost.tokens);
    const std::string_view written(call.front().text.begin(), call.back().text.end());
    const auto breaks = static_cast<std::size_t>(std::ranges::count(written, '\n'));
    if (lines_[outermost.tokens.begin].is_joined) return mark(stretches);
    if (breaks == 0) return;

    const auto has_first_line = [&](const Stretch& stretch) { return stretch.line == outermost.line; };
    const auto must_stay = [](const Token& token) {
      return token.kind == Token::Kind::directive || token.is("\\") || contains(token.text, "\n");
    };
    const bool can_move = !contains(written, "\\\n") && std::ranges::none_of(call, must_stay);
    if (!can_move || !std::ranges::all_of(stretches, has_first_line)) return mark(stretches);
    splicer_.replace(written, on_one_line(call) + std::string(breaks, '\n'));
  }

  void mark(const std::vector<Stretch>& stretches) {
    if (is_line_tested(words_)) return;
    std::map<std::size_t, std::string> spellings;
    const auto spelling = [&](std::size_t i) -> std::string& {
      return spellings.try_emplace(i, tokens_[i].text).first->second;
    };
    for (const auto& [range, line] : stretches) {
      spelling(range.begin).insert(0, opening_line_mark(line));
      const bool touches_word = range.end < tokens_.size() && tokens_[range.end].kind != Token::Kind::symbol &&
                                tokens_[range.end - 1].text.end() == tokens_[range.end].text.begin();
      spelling(range.end - 1) += touches_word ? separating_line_mark(line) : closing_line_mark(line);
    }
    for (const auto& [index, text] : spellings) splicer_.replace(tokens_[index].text, text);
  }

  const SourceWords& words_;
  SourceWords::Words line_macros_;
  std::vector<Token> tokens_;
  std::vector<Line> lines_;
  Splicer splicer_;
};

}  // namespace

std::optional<std::string> with_line_numbers_of_gnu(std::string_view text, const SourceWords& words) {
  SourceWords::Words macros = words.with_macros_that_lead_to(kLineMacros);
  if (std::ranges::none_of(macros, [&](std::string_view macro) { return may_have_word(text, macro); }))
    return std::nullopt;
  return LineEditor(text, words, std::move(macros)).run();
}

bool is_line_tested(const SourceWords& words) {
  return std::ranges::any_of(words.with_macros_that_lead_to(std::array{kLineMacro}),
                             [&](std::string_view macro) { return words.in_conditions().contains(macro); });
}

}  // namespace cukiln
