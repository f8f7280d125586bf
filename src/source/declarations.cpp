// These scans read text that has not been preprocessed, so any word may be a macro. They go by brackets and a few
// keywords, take any text, and leave out what they cannot make sense of.
#include "source/declarations.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <set>

#include "util/guarded.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The compiler turns each comparison with a literal into one of integers, which a search of a list would not be.
template <class... Spellings>
bool is_one_of(const Token& token, const Spellings&... spellings) {
  return (token.is({spellings, sizeof spellings - 1}) || ...);
}

bool ends_statement(const Token& token) { return token.is(";") || token.is("{") || token.is("}"); }

bool is_reserved(const Token& token) { return is_keyword(token.text) || token.text.starts_with("__"); }

// How a token changes the nesting of template arguments.
int angle_step(const Token& token) {
  if (token.is("<")) return 1;
  return token.is(">") ? -1 : 0;
}

bool is_qualifier(const Token& token) {
  return is_one_of(token, "const", "volatile", "struct", "__restrict__", "__restrict", "__grid_constant__");
}

// The last word of a parameter, unless that is a part of its type, as in `float`, `unsigned int` and `ns::Type`.
std::string parameter_name(Tokens tokens) {
  std::string_view name;
  bool has_type = false;
  int angles = 0;
  for (std::size_t i = 0; i < tokens.size() && !tokens[i].is("="); ++i) {
    const Token& token = tokens[i];
    angles += angle_step(token);
    if (opens_bracket(token)) i = closing_bracket(tokens, i);
    if (!token.is_word() || angles > 0 || is_qualifier(token)) continue;
    const bool is_qualified = i > 0 && tokens[i - 1].is("::");
    const bool may_be_name = has_type && !is_qualified && !is_reserved(token);
    name = may_be_name ? token.text : "";
    has_type = true;
  }
  return std::string(name);
}

std::vector<std::string> parameter_names(Tokens list) {
  std::vector<std::string> names;
  if (list.empty() || (list.size() == 1 && list[0].is("void"))) return names;
  int angles = 0;
  for (std::size_t i = 0, start = 0; i <= list.size(); ++i) {
    if (i == list.size() || (angles <= 0 && list[i].is(","))) {
      names.push_back(parameter_name(list.subspan(start, i - start)));
      start = i + 1;
    } else if (list[i].kind == Token::Kind::directive) {
      return {};
    } else if (opens_bracket(list[i])) {
      i = std::min(closing_bracket(list, i), list.size() - 1);
    } else {
      angles += angle_step(list[i]);
    }
  }
  return names;
}

std::vector<std::string> template_parameters(Tokens head) {
  const Tokens tokens(std::ranges::find(head, "template", &Token::text), head.end());
  constexpr std::size_t kFirst = 2;  // after `template <`
  int angles = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].is("(")) i = std::min(closing_bracket(tokens, i), tokens.size() - 1);
    angles += angle_step(tokens[i]);
    if (tokens[i].is(">") && angles == 0) return parameter_names(tokens.subspan(kFirst, i - kFirst));
  }
  return {};
}

// For each token, whether it lies under an `#if`. The `#ifndef` that a file opens with is taken for its include guard.
std::vector<bool> under_condition(Tokens tokens) {
  std::vector<bool> result;
  int depth = 0;
  for (const Token& token : tokens) {
    if (token.kind == Token::Kind::directive) {
      const std::vector<Token> words = lex_directive(token);
      const std::string_view name = words.empty() ? "" : words[0].text;
      const bool is_guard = result.empty() && name == "ifndef";
      if (name.starts_with("if") && !is_guard) ++depth;
      if (name == "endif" && depth > 0) --depth;
    }
    result.push_back(depth > 0);
  }
  return result;
}

// The word at `last`, with the `a::b::` before it.
std::string qualified_name(Tokens tokens, std::size_t last) {
  std::string name(tokens[last].text);
  for (std::size_t i = last; i >= 2 && tokens[i - 1].is("::") && !is_keyword(tokens[i - 2].text); i -= 2)
    name.insert(0, std::string(tokens[i - 2].text) + "::");
  return name;
}

// `head` runs from the start of a statement to its `{`.
std::optional<KernelDeclaration> kernel_from(Tokens head) {
  const auto mentions = [&](std::string_view word) {
    return std::ranges::find(head, word, &Token::text) != head.end();
  };
  if (!mentions("__global__")) return std::nullopt;
  // Macros such as launch bounds come first, so the parameters are the last list that follows an ordinary name.
  std::optional<KernelDeclaration> kernel;
  for (std::size_t i = 1; i < head.size(); ++i) {
    if (!head[i].is("(")) continue;
    const std::size_t close = closing_bracket(head, i);
    // `k<float>(...)` is a specialisation, and not another kernel.
    if (head[i - 1].is(">")) kernel.reset();
    if (head[i - 1].is_word() && !is_reserved(head[i - 1]) && close < head.size()) {
      kernel = {.name = qualified_name(head, i - 1),
                .is_template = mentions("template"),
                .parameter_names = parameter_names(head.subspan(i + 1, close - i - 1)),
                .template_parameters = template_parameters(head)};
    }
    i = close;
  }
  return kernel;
}

// What the block that `head` opens adds to the names inside it; nothing unless it is a namespace or a linkage block.
std::optional<std::string> scope_prefix(Tokens head) {
  const auto keyword = std::ranges::find(head, "namespace", &Token::text);
  if (keyword == head.end()) {
    const bool is_linkage_block = !head.empty() && head.back().is("\"C\"");
    return is_linkage_block ? std::optional("") : std::nullopt;
  }
  std::string prefix;
  for (auto it = keyword + 1; it != head.end(); ++it) {
    if (it->is_word()) prefix.append(it->text).append("::");
  }
  return prefix;
}

// What the words of a declaration have said so far about the variable that it may define.
struct Specifiers {
  bool has_static_storage = false;
  bool is_const = false;
  bool is_constexpr = false;
  bool is_on_device = false;
  bool is_template = false;

  void read(const Token& token) {
    if (is_one_of(token, "static", "constexpr", "__device__", "__managed__", "__constant__")) has_static_storage = true;
    if (token.is("__device__") || token.is("__constant__")) is_on_device = true;
    if (token.is("template")) is_template = true;
    if (token.is("constexpr")) is_constexpr = true;
    if (token.is("const")) is_const = true;
    // In `const T* p` and `Box<const T> b`, it is not the variable that is const.
    if (token.is("*") || token.is(">")) is_const = false;
  }
};

}  // namespace

std::vector<KernelDeclaration> scan_kernels(Tokens tokens) {
  if (std::ranges::find(tokens, "__global__", &Token::text) == tokens.end()) return {};
  std::vector<KernelDeclaration> kernels;
  std::vector<std::string> scopes{""};
  const std::vector<bool> is_conditional = under_condition(tokens);
  for (std::size_t i = 0, start = 0; i < tokens.size(); ++i) {
    if (tokens[i].is("(")) i = closing_bracket(tokens, i);
    if (i == tokens.size() || !ends_statement(tokens[i])) continue;
    if (tokens[i].is("}") && scopes.size() > 1) scopes.pop_back();
    if (tokens[i].is("{")) {
      const Tokens head = tokens.subspan(start, i - start);
      if (const auto prefix = scope_prefix(head)) {
        scopes.push_back(scopes.back() + *prefix);
      } else {
        if (auto kernel = kernel_from(head)) {
          kernel->name.insert(0, scopes.back());
          kernel->is_conditional = is_conditional[i];
          kernels.push_back(std::move(*kernel));
        }
        i = closing_bracket(tokens, i);
      }
    }
    start = i + 1;
  }
  return kernels;
}

std::vector<VariableDeclaration> scan_variables(Tokens tokens) {
  std::vector<VariableDeclaration> variables;
  Specifiers specifiers;
  int depth = 0;
  std::string_view name;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.is("[")) {
      i = closing_bracket(tokens, i);
      continue;
    }
    const bool starts_initialiser = token.is("=") || token.is("{");
    if (starts_initialiser && specifiers.has_static_storage && !name.empty() && !is_keyword(name)) {
      variables.push_back(
          {.name = std::string(name),
           .is_const = specifiers.is_const || specifiers.is_constexpr,
           .is_global_device_variable = specifiers.is_on_device && !specifiers.is_template && depth == 0});
    }
    if (ends_statement(token) || token.is("=")) specifiers = {};
    if (token.is("{") || token.is("(")) ++depth;
    if (token.is("}") || token.is(")")) --depth;
    specifiers.read(token);
    name = token.is_word() ? token.text : "";
  }
  return variables;
}

std::vector<std::string> scan_device_variables(Tokens tokens) {
  std::vector<std::string> names;
  bool is_on_device = false;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.is("__device__") || token.is("__managed__")) is_on_device = true;
    const bool is_initialiser = token.is("{") && i > 0 && (tokens[i - 1].is("=") || tokens[i - 1].is("]"));
    // The name of a pointer to a function stands in parentheses.
    const bool is_parameter_list = token.is("(") && !tokens[i + 1].is("*");
    if (is_on_device && (token.is("[") || is_initialiser || is_parameter_list)) {
      i = closing_bracket(tokens, i);
    } else if (ends_statement(token)) {
      is_on_device = false;
    } else if (is_on_device && token.is_word() && !is_reserved(token) && contains(";,[={)", tokens[i + 1].text)) {
      names.emplace_back(token.text);
    }
  }
  return names;
}

namespace {

// Whether the name at `position` lies in a declaration that adds no data to an object.
bool declares_no_data(Tokens tokens, std::size_t position) {
  // In `struct { ... } a` and `struct A a`, the name follows something else.
  if (is_one_of(tokens[position - 1], "struct", "class", "union", "enum", "typename", "::", "=", "<")) return true;
  // The search is bounded, so that a long list of declarators does not take quadratic time.
  constexpr std::size_t kLongestHead = 256;
  for (std::size_t i = position; i-- > position - std::min(position, kLongestHead);) {
    const Token& token = tokens[i];
    if (ends_statement(token) || token.kind == Token::Kind::directive) break;
    if (is_one_of(token, "static", "using", "typedef", "friend")) return true;
  }
  return false;
}

// Where the name of each member is declared.
std::vector<std::size_t> member_positions(Tokens tokens) {
  std::vector<std::size_t> positions;
  // For each open brace, whether it is the body of a class.
  std::vector<bool> in_class{false};
  bool is_class_head = false;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.is("(") || token.is("[")) {
      const bool is_attribute = token.is("[") || i == 0 || is_reserved(tokens[i - 1]);
      // Other brackets show a function that returns a `struct A`.
      if (!is_attribute) is_class_head = false;
      i = closing_bracket(tokens, i);
      continue;
    }
    if (token.is("{")) in_class.push_back(is_class_head);
    if (token.is("}") && in_class.size() > 1) in_class.pop_back();
    if (ends_statement(token)) is_class_head = false;
    const bool is_scoped_enum = i > 0 && tokens[i - 1].is("enum");
    if (is_one_of(token, "struct", "class", "union") && !is_scoped_enum) is_class_head = true;
    const bool ends_declarator = is_one_of(tokens[i + 1], ";", ",", "[", "=", "{", ":", "__attribute__");
    if (!in_class.back() || !token.is_word() || !ends_declarator) continue;
    const bool is_specifier = is_keyword(token.text) || (token.text.starts_with("__") && token.text.ends_with("__"));
    if (!is_specifier) positions.push_back(i);
  }
  return positions;
}

// The initialiser that follows the name at `position`, up to the end of its declarator. It may be empty.
Tokens initialiser_after(Tokens tokens, std::size_t position) {
  std::size_t start = position + 1;
  while (start < tokens.size() && tokens[start].is("[")) start = closing_bracket(tokens, start) + 1;
  if (start >= tokens.size() || !(tokens[start].is("=") || tokens[start].is("{"))) return {};
  std::size_t end = start;
  // A comma after `<` may lie between template arguments, so the rest of the declaration is taken too.
  bool has_angle = false;
  for (; end < tokens.size() && !tokens[end].is(";") && !tokens[end].is("}"); ++end) {
    if (tokens[end].is(",") && !has_angle) break;
    has_angle = has_angle || tokens[end].is("<");
    if (opens_bracket(tokens[end])) end = closing_bracket(tokens, end);
  }
  return tokens.subspan(start, std::min(end, tokens.size()) - start);
}

bool may_use_object(Tokens initialiser, const std::set<std::string_view>& members) {
  for (std::size_t i = 1; i < initialiser.size(); ++i) {
    const Token& token = initialiser[i];
    if (token.is("this")) return true;
    if (!token.is_word() || is_keyword(token.text) || initialiser[i - 1].is("::")) continue;
    const bool is_call = i + 1 < initialiser.size() && initialiser[i + 1].is("(") && !is_reserved(token);
    if (is_call || members.contains(token.text)) return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> scan_members(Tokens tokens) {
  std::vector<std::string> names;
  for (const std::size_t position : member_positions(tokens)) {
    if (!declares_no_data(tokens, position)) names.emplace_back(tokens[position].text);
  }
  return names;
}

std::vector<std::string> scan_computed_members(Tokens tokens) {
  // A name in an initialiser looks like a declaration too, so each initialiser is passed over once it has been found.
  std::vector<std::pair<std::string_view, Tokens>> initialised;
  std::set<std::string_view> members;
  const Token* next_declarator = tokens.data();
  for (const std::size_t position : member_positions(tokens)) {
    const bool is_class_name = position > 0 && is_one_of(tokens[position - 1], "struct", "class", "union", "enum", ":");
    if (&tokens[position] < next_declarator || is_class_name) continue;
    members.insert(tokens[position].text);
    const Tokens initialiser = initialiser_after(tokens, position);
    if (initialiser.empty()) continue;
    initialised.emplace_back(tokens[position].text, initialiser);
    next_declarator = std::to_address(initialiser.end());
  }
  std::vector<std::string> names;
  for (const auto& [name, initialiser] : initialised) {
    if (may_use_object(initialiser, members)) names.emplace_back(name);
  }
  return names;
}

namespace {

std::vector<std::string> scan_macros(Tokens tokens) {
  std::vector<std::string> names;
  for (const Token& token : tokens) {
    if (token.kind != Token::Kind::directive) continue;
    const std::vector<Token> words = lex_directive(token);
    if (words.size() > 1 && words[0].is("define")) names.emplace_back(words[1].text);
  }
  return names;
}

// The tokens of a text, but for the operands of `asm` and for each parameter list that can hold nothing of note. Those
// are nearly all of the megabytes in which CuTe spells out its instructions.
std::vector<Token> tokens_that_may_declare(std::string_view text) {
  const bool has_kernel = contains(text, "__global__");
  std::vector<Token> tokens;
  const auto is_at = [&](std::size_t from_end, std::string_view word) {
    return tokens.size() >= from_end && tokens[tokens.size() - from_end].is(word);
  };
  int skipped_depth = 0;
  for_each_token(text, [&](const Token& token) {
    if (skipped_depth > 0 && token.is("(")) ++skipped_depth;
    if (skipped_depth > 0 && token.is(")")) --skipped_depth;
    if (skipped_depth > 0 && token.kind != Token::Kind::directive) return;
    if (token.is("(")) {
      const bool is_asm = is_at(1, "asm") || (is_at(1, "volatile") && is_at(2, "asm"));
      if (is_asm || (!has_kernel && is_at(2, "void") && tokens.back().is_word())) skipped_depth = 1;
    }
    tokens.push_back(token);
  });
  return tokens;
}

// Its lock guards the `declarations` of every file.
struct KeptDeclarations {};

}  // namespace

const FileDeclarations& declarations_of(const SourceFile& file) {
  if (const auto lock = lock_process_wide<KeptDeclarations>(); file.declarations) return *file.declarations;
  const std::vector<Token> tokens = tokens_that_may_declare(file.text);
  auto found =
      std::make_shared<const FileDeclarations>(FileDeclarations{.kernels = scan_kernels(tokens),
                                                                .variables = scan_variables(tokens),
                                                                .device_variables = scan_device_variables(tokens),
                                                                .members = scan_members(tokens),
                                                                .computed_members = scan_computed_members(tokens),
                                                                .macros = scan_macros(tokens)});
  const auto lock = lock_process_wide<KeptDeclarations>();
  if (!file.declarations) file.declarations = std::move(found);
  return *file.declarations;
}

}  // namespace cukiln
