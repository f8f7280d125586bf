// In a file as it is written, macros and `#if` can change what any token means. So there, only a call, a member and a
// using-declaration are known not to show a function's type. Preprocessed code also shows which names are variables.
#include "dialect/function_uses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "dialect/host_functions.hpp"
#include "dialect/host_lists.hpp"
#include "dialect/syntax.hpp"
#include "dialect/tested_calls.hpp"
#include "dialect/variable_scopes.hpp"
#include "util/parallel.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Words = SourceWords::Words;

constexpr auto kNoexceptCFunctions = std::to_array<std::string_view>({"malloc", "free", "memcpy", "memset", "clock"});

// nvcc can call these host functions in a constant expression, and may prefer them to the source's own overloads.
constexpr auto kConstantFunctions =
    std::to_array<std::string_view>({"strlen", "make_obj_using_allocator", "uninitialized_construct_using_allocator",
                                     "uses_allocator_construction_args"});

const HostList& noexcept_math() {
  static const HostList& names = read_host_list("noexcept_math.txt");
  return names;
}

bool is_noexcept(std::string_view word) { return has(kNoexceptCFunctions, word) || noexcept_math().contains(word); }

bool is_host_function(std::string_view word) { return find_host_function(word).has_value(); }

bool is_host_or_torch_function(std::string_view word) {
  return is_host_function(word) || torch_functions().contains(word);
}

// The result is sorted. It is never destroyed, since other threads may still compile during exit.
const std::vector<std::string_view>& list_watched_words() {
  auto* const words = new std::vector(noexcept_math().begin(), noexcept_math().end());
  words->insert(words->end(), kNoexceptCFunctions.begin(), kNoexceptCFunctions.end());
  words->insert(words->end(), kTestWords.begin(), kTestWords.end());
  words->insert(words->end(), kTemplateWords.begin(), kTemplateWords.end());
  for (const HostFunction& function : listed_host_functions()) words->push_back(function.name);
  for (const auto& [name, its_namespace] : torch_functions()) words->push_back(name);
  std::ranges::sort(*words);
  return *words;
}

// `using std::exp;`.
bool ends_using_declaration(const Syntax& syntax, std::size_t i) {
  if (!syntax.is(i - 1, "::") || !syntax.is(i + 1, ";")) return false;
  while (syntax.is_any(i - 1, {"::", "std", "cuda"})) --i;
  return syntax.is(i - 1, "using");
}

// The names of `noexcept` functions that are not called, and are not members.
std::vector<std::size_t> find_uncalled_names(const Syntax& syntax) {
  std::vector<std::size_t> names;
  for (std::size_t i = 0; i < syntax.size(); ++i) {
    if (syntax.is_word(i) && !syntax.is(i + 1, "(") && is_noexcept(syntax.text(i)) && !syntax.is_member(i) &&
        !ends_using_declaration(syntax, i))
      names.push_back(i);
  }
  return names;
}

// `(memcpy)(a, b, n)`, as written to keep a macro from expanding. In `f(memcpy)(a)`, the name is an argument.
bool is_called_in_parentheses(const Syntax& syntax, std::size_t i) {
  std::size_t first = i;
  while (syntax.is_any(first - 1, {"::", "std"})) --first;
  const bool starts_operand =
      syntax.is_any(first - 2, {";", "{", "(", ",", "=", "+", "-", "*", "/", "?", ":", "return"});
  return starts_operand && syntax.is(first - 1, "(") && syntax.is(i + 1, ")") && syntax.is(i + 2, "(");
}

// It is true of some calls too. None of the functions of mathematics returns a pointer.
bool may_declare_function(const Syntax& syntax, std::size_t name) {
  if (syntax.is(name + 1, ")") && syntax.is(name + 2, "(")) return !is_called_in_parentheses(syntax, name);
  if (!syntax.is(name + 1, "(") || syntax.is(name - 1, "return")) return false;
  return syntax.is_word(name - 1) || syntax.is_any(name - 1, {")", ">", ",", "]"}) ||
         (syntax.is(name - 1, "*") && has(kNoexceptCFunctions, syntax.text(name)));
}

// Variables often have names such as `y1` and `norm`.
void erase_variables(const Syntax& syntax, std::vector<std::size_t>& names) {
  if (names.empty()) return;
  // Such a function may hide the variable in turn.
  Words declared_again;
  for (std::size_t i = 0; i < syntax.size(); ++i) {
    if (!syntax.is_word(i)) continue;
    if (ends_using_declaration(syntax, i) || may_declare_function(syntax, i)) declared_again.insert(syntax.text(i));
  }
  const std::map<std::size_t, std::size_t> scopes = find_variable_scopes(syntax);
  std::map<std::string_view, std::size_t> hidden_until;
  std::vector<std::size_t> others;
  for (const std::size_t i : names) {
    std::size_t& end = hidden_until[syntax.text(i)];
    if (const auto scope = scopes.find(i); scope != scopes.end()) {
      end = std::max(end, scope->second);
    } else if (i >= end || syntax.is(i - 1, "::") || declared_again.contains(syntax.text(i))) {
      others.push_back(i);
    }
  }
  names = std::move(others);
}

void add_type_seen(std::string_view function, FunctionUses& uses) {
  (has(kNoexceptCFunctions, function) ? uses.sees_type_of_c_function : uses.sees_type_of_math_function) = true;
}

// `constexpr int strlen(T)`. With the library's own parameter, it would be the same function.
void add_constant_overloads(const Syntax& syntax, FunctionUses& uses) {
  bool is_constexpr = false;
  for (std::size_t i = 0; i < syntax.size(); ++i) {
    if (syntax.is_any(i, {"constexpr", "consteval"})) is_constexpr = true;
    if (syntax.is_any(i, {";", "{", "="})) is_constexpr = false;
    if (!is_constexpr || !has(kConstantFunctions, syntax.text(i)) || !syntax.is(i + 1, "(")) continue;
    const bool takes_text = syntax.is(i + 2, "const") && syntax.is(i + 3, "char") && syntax.is(i + 4, "*");
    if (!takes_text) uses.tested.emplace(syntax.text(i));
  }
}

void add_host_functions(const Words& names, FunctionUses& uses) {
  for (const std::string_view name : names) {
    if (is_host_function(name)) uses.tested.emplace(name);
    if (torch_functions().contains(name)) uses.tested_in_torch.emplace(name);
  }
}

class FileScanner {
 public:
  explicit FileScanner(const SourceWords& words) : words_(words), macros_{.all = words.in_directives()} {
    macros_.testing = words.with_macros_that_lead_to(kTestWords);
    macros_.testing.merge(words.with_macros_that_lead_to(kTemplateWords));
    std::erase_if(macros_.testing, [&](std::string_view word) { return !words.all().contains(word); });
    if (macros_.testing.empty()) return;
    std::vector<std::string_view> functions;
    std::ranges::copy_if(words.all(), std::back_inserter(functions), is_host_or_torch_function);
    host_words_ = words.with_macros_that_lead_to(functions);
    for (const std::string_view word : kTemplateWords) macros_.testing.erase(word);
  }

  [[nodiscard]] FunctionUses uses_in(const SourcePtr& file) const {
    FunctionUses uses;
    const auto is_of_interest = [&](std::string_view word) {
      return is_noexcept(word) || host_words_.contains(word) || has(kConstantFunctions, word);
    };
    if (std::ranges::none_of(words_.by_file().at(file), is_of_interest)) return uses;
    const std::vector<Token> tokens = lex(file->text);
    add_tokens(tokens, uses);
    for (const Token& token : tokens) {
      if (token.kind != Token::Kind::directive) continue;
      const std::vector<Token> parts = lex_directive(token);
      if (parts.size() > 2 && parts[0].is("define")) add_tokens(Tokens(parts).subspan(2), uses);
    }
    return uses;
  }

 private:
  void add_tokens(Tokens tokens, FunctionUses& uses) const {
    const Syntax syntax(tokens);
    for (const std::size_t name : find_uncalled_names(syntax)) add_type_seen(syntax.text(name), uses);
    add_constant_overloads(syntax, uses);
    if (host_words_.empty()) return;
    std::vector<std::string_view> names;
    for (const std::size_t name : find_tested_names(syntax, &macros_)) {
      if (host_words_.contains(syntax.text(name))) names.push_back(syntax.text(name));
    }
    add_host_functions(words_.with_words_of_expansions(std::move(names)), uses);
  }

  const SourceWords& words_;
  TestMacros macros_;
  // The host functions that the source names, and the macros that may expand to one. Empty if it has no test.
  Words host_words_;
};

}  // namespace

void FunctionUses::add_files(const SourceWords& words) {
  const FileScanner scanner(words);
  std::vector<SourcePtr> files;
  for (const auto& [file, its_words] : words.by_file()) files.push_back(file);
  std::vector<FunctionUses> found(files.size());
  for_each_in_parallel(files.size(), kScannedFilesPerThread,
                       [&](std::size_t i) { found[i] = scanner.uses_in(files[i]); });
  for (FunctionUses& uses : found) {
    tested.merge(uses.tested);
    tested_in_torch.merge(uses.tested_in_torch);
    sees_type_of_c_function = sees_type_of_c_function || uses.sees_type_of_c_function;
    sees_type_of_math_function = sees_type_of_math_function || uses.sees_type_of_math_function;
  }
}

void FunctionUses::add_preprocessed(Tokens code, const NameQuestions& questions) {
  const Syntax syntax(code);
  std::vector<std::size_t> uncalled = find_uncalled_names(syntax);
  std::erase_if(uncalled, [&](std::size_t name) { return is_called_in_parentheses(syntax, name); });
  erase_variables(syntax, uncalled);
  for (const std::size_t name : uncalled) add_type_seen(syntax.text(name), *this);

  add_constant_overloads(syntax, *this);
  Words called;
  for (const std::size_t name : find_tested_names(syntax, nullptr)) {
    called.insert(syntax.text(name));
    const bool is_qualified = syntax.is(name - 1, "::") && syntax.is_name(name - 2);
    if (is_qualified) continue;
    for (const std::string_view scope : questions.lacked_namespaces_with(code[name]))
      tested_in_lacked_namespaces.emplace(scope, syntax.text(name));
  }
  // A type such as `cufftComplex` is spelled as its library's functions are.
  std::erase_if(called, [&](std::string_view name) {
    return is_spelled_as_host_function(name) && questions.is_in_library(name);
  });
  add_host_functions(called, *this);
  for (const std::string_view name : called) {
    if (questions.may_be_unlisted(name)) tested.emplace(name);
  }
}

std::string FunctionUses::declarations() const {
  std::string text;
  for (const std::string& name : tested) {
    const std::optional<HostFunction> function = find_host_function(name);
    if (function && function->scope == HostFunction::Scope::in_std) {
      text += fmt::format("namespace std {{ __CUKILN_LACKS_FUNCTION({}) }}\n", name);
    } else {
      const std::optional<std::size_t> count = function ? function->parameter_count : std::nullopt;
      const std::string fits = count ? fmt::format("sizeof...(_Args) == {}", *count) : "true";
      text += fmt::format("__CUKILN_LACKS_C_FUNCTION({}, {})\n", name, fits);
    }
  }
  for (const auto& [scope, name] : tested_in_lacked_namespaces)
    text += fmt::format("namespace {} {{ __CUKILN_LACKS_UNKNOWN_FUNCTION({}) }}\n", scope, name);
  return text.empty() ? text : "#include <cukiln/std/lacking.h>\n" + text;
}

std::string FunctionUses::torch_declarations() const {
  std::string text;
  for (const std::string& name : tested_in_torch) {
    const auto [first, last] = torch_functions().equal_range(name);
    for (auto function = first; function != last; ++function)
      text += fmt::format("namespace {} {{ __CUKILN_LACKS_UNKNOWN_FUNCTION({}) }}\n", function->second, name);
  }
  return text.empty() ? text : "#include <cukiln/std/lacking.h>\n" + text;
}

std::span<const std::string_view> watched_words_that_start_with(std::string_view start) {
  static const std::vector<std::string_view>& words = list_watched_words();
  const auto start_of = [&](std::string_view word) { return word.substr(0, start.size()); };
  return {std::ranges::lower_bound(words, start, {}, start_of), std::ranges::upper_bound(words, start, {}, start_of)};
}

}  // namespace cukiln
