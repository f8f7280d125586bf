// The text may be a file as it is written or preprocessed code. So a macro that leads to a `decltype` counts as one.
#include "dialect/function_uses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "dialect/host_names.hpp"
#include "dialect/syntax.hpp"
#include "util/embedded.hpp"
#include "util/parallel.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Words = SourceWords::Words;

// The operands of these may be invalid without an error.
constexpr auto kTestWords =
    std::to_array<std::string_view>({"decltype", "__decltype", "__typeof__", "sizeof", "noexcept", "requires"});

constexpr auto kNeverThrowingCFunctions =
    std::to_array<std::string_view>({"malloc", "free", "memcpy", "memset", "clock"});

// The result is never destroyed, since other threads may still compile during exit.
const Words& read_never_throwing_names() {
  auto* const names = new Words;
  const std::vector<Token> tokens = lex(embedded_file("src/dialect/headers/cukiln/c/never_throwing.h").value_or(""));
  for (const Token& token : tokens) {
    const bool is_lower_case =
        std::ranges::none_of(token.text, [](char letter) { return letter >= 'A' && letter <= 'Z'; });
    const bool is_type_or_attribute = token.text.ends_with("_t") || token.text.ends_with("__");
    if (token.is_word() && is_lower_case && !is_type_or_attribute && !is_keyword(token.text)) names->insert(token.text);
  }
  return *names;
}

// The header makes a name such as `sinf` by pasting.
bool never_throws(std::string_view word) {
  static const Words& names = read_never_throwing_names();
  return names.contains(word) || (word.ends_with('f') && names.contains(word.substr(0, word.size() - 1)));
}

bool is_hosts_function(std::string_view word) { return is_hosts_c_function(word) || is_hosts_std_function(word); }

bool is_member(const Syntax& syntax, std::size_t i) {
  return syntax.is(i - 1, ".") || (syntax.is(i - 1, ">") && syntax.is(i - 2, "-"));
}

void add_tests(const Syntax& syntax, const Words& test_words, FunctionUses& uses) {
  std::size_t end_of_test = 0;
  std::size_t end_of_macro = 0;
  for (std::size_t i = 0; i < syntax.size(); ++i) {
    const std::string_view word = syntax.text(i);
    if (syntax.is_any(i + 1, {"(", "{"}) && test_words.contains(word)) {
      std::size_t end = syntax.after(i + 1);
      if (word == "requires" && syntax.is(end, "{")) end = syntax.after(end);
      std::size_t& furthest = has(kTestWords, word) ? end_of_test : end_of_macro;
      furthest = std::max(furthest, end);
    }
    // A macro may put the parentheses after its argument.
    const bool is_tested = i < end_of_macro || (i < end_of_test && syntax.is(i + 1, "("));
    if (is_tested && !is_member(syntax, i) && is_hosts_function(word)) uses.tested.emplace(word);
  }
}

// `using std::exp;`.
bool ends_using_declaration(const Syntax& syntax, std::size_t i) {
  if (!syntax.is(i + 1, ";")) return false;
  while (syntax.is(i - 1, "::") || syntax.is_name(i - 1)) --i;
  return syntax.is(i - 1, "using");
}

// `(memcpy)(a, b, n)`, as written to keep a macro from expanding.
bool is_called_in_parentheses(const Syntax& syntax, std::size_t i) {
  std::size_t first = i;
  while (syntax.is(first - 1, "::") || syntax.is(first - 1, "std")) --first;
  const bool is_argument = syntax.is_word(first - 2) || syntax.is_any(first - 2, {">", ")", "]"});
  return syntax.is(first - 1, "(") && !is_argument && syntax.is(i + 1, ")") && syntax.is(i + 2, "(");
}

// `float x1, y1`, `float* exp = p`, or the `y1 = 0` of a list of declarations.
bool is_surely_variable(const Syntax& syntax, std::size_t i) {
  std::size_t first = i;
  while (syntax.is(first - 1, ",") && syntax.is_name(first - 2)) first -= 2;
  const bool follows_type = syntax.is_type_keyword(first - 1) || syntax.is_name(first - 1) || syntax.is(i - 1, "*");
  const bool is_assigned = syntax.is(i + 1, "=") && !syntax.is(i + 2, "=");
  return follows_type || is_assigned || syntax.is_any(i + 1, {"[", "."});
}

// Follows the brackets of a text, to tell where the scope of a variable ends.
class Scopes {
 public:
  explicit Scopes(const Syntax& syntax) : syntax_(syntax) {}

  void take(std::size_t i) {
    if (syntax_.is_any(i, {"(", "{"})) open_.push_back(i);
    if (syntax_.is_any(i, {")", "}"}) && !open_.empty()) open_.pop_back();
  }

  // A parameter lives on in the body that follows its list.
  [[nodiscard]] std::size_t end_of_innermost() const {
    if (open_.empty()) return syntax_.size();
    const std::size_t end = syntax_.after(open_.back());
    return syntax_.is(open_.back(), "(") ? syntax_.after(syntax_.find(end, syntax_.size(), {"{", ";", ")"})) : end;
  }

 private:
  const Syntax& syntax_;
  std::vector<std::size_t> open_;
};

void add_values(const Syntax& syntax, FunctionUses& uses) {
  Scopes scopes(syntax);
  // Variables often have names such as `y1` and `norm`.
  std::map<std::string_view, std::size_t> hidden_until;
  for (std::size_t i = 0; i < syntax.size(); ++i) {
    scopes.take(i);
    const std::string_view word = syntax.text(i);
    if (!syntax.is_word(i) || syntax.is(i + 1, "(") || !never_throws(word)) continue;
    if (is_member(syntax, i) || ends_using_declaration(syntax, i) || is_called_in_parentheses(syntax, i)) continue;
    if (is_surely_variable(syntax, i)) {
      hidden_until[word] = std::max(hidden_until[word], scopes.end_of_innermost());
    } else if (i >= hidden_until[word] || syntax.is(i - 1, "::")) {
      (has(kNeverThrowingCFunctions, word) ? uses.sees_type_of_c_function : uses.sees_type_of_math_function) = true;
    }
  }
}

void add_tokens(Tokens tokens, const Words& test_words, FunctionUses& uses) {
  const Syntax syntax(tokens);
  add_tests(syntax, test_words, uses);
  add_values(syntax, uses);
}

FunctionUses uses_in_file(std::string_view text, const Words& test_words) {
  FunctionUses uses;
  const std::vector<Token> tokens = lex(text);
  add_tokens(tokens, test_words, uses);
  for (const Token& token : tokens) {
    if (token.kind != Token::Kind::directive) continue;
    const std::vector<Token> parts = lex_directive(token);
    if (parts.size() > 2 && parts[0].is("define")) add_tokens(Tokens(parts).subspan(2), test_words, uses);
  }
  return uses;
}

}  // namespace

void FunctionUses::add_files(std::span<const SourcePtr> files, const SourceWords& words) {
  const Words test_words = words.with_macros_that_lead_to(kTestWords);
  const auto is_of_interest = [](std::string_view word) { return never_throws(word) || is_hosts_function(word); };
  std::vector<FunctionUses> found(files.size());
  for_each_in_parallel(files.size(), kScannedFilesPerThread, [&](std::size_t i) {
    if (std::ranges::any_of(words.by_file().at(files[i]), is_of_interest))
      found[i] = uses_in_file(files[i]->text, test_words);
  });
  for (FunctionUses& uses : found) {
    tested.merge(uses.tested);
    sees_type_of_c_function = sees_type_of_c_function || uses.sees_type_of_c_function;
    sees_type_of_math_function = sees_type_of_math_function || uses.sees_type_of_math_function;
  }
}

void FunctionUses::add_preprocessed(std::string_view code) {
  add_tokens(lex(code), {kTestWords.begin(), kTestWords.end()}, *this);
}

std::string FunctionUses::declarations() const {
  std::string text;
  for (const std::string& name : tested) {
    text += is_hosts_std_function(name) ? fmt::format("namespace std {{ __CUKILN_LACKS_FUNCTION({}) }}\n", name)
                                        : fmt::format("__CUKILN_LACKS_C_FUNCTION({})\n", name);
  }
  return text.empty() ? text : "#include <cukiln/std/lacking.h>\n" + text;
}

}  // namespace cukiln
