// The end of a declaration is found from brackets alone, and only then is its head read. So a `<` that is misread can
// make a declaration stay, but cannot make it take its neighbour with it.
#include "dialect/host_declarations.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_set>
#include <utility>

#include "dialect/host_syntax.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Names = std::vector<std::string_view>;

// What a declaration says up to its parameters, its body, its initialiser or its end.
struct Head {
  std::size_t begin = 0;
  /// The first token after any `template <...>`.
  std::size_t specifiers = 0;
  /// The token at which the head ends.
  std::size_t stop = 0;
  /// The end of the whole declaration.
  std::size_t end = 0;
  /// The last name, and those that stand before it with `::`.
  std::optional<std::size_t> name = {};
  Names qualifiers = {};
  std::size_t name_count = 0;
  /// The word `class`, `struct`, `union` or `enum`.
  std::optional<std::size_t> key = {};
  /// Whether it has template parameters, which `template <>` has not.
  bool is_template = false;
  bool is_typedef = false;
  bool is_extern = false;
  bool is_static = false;
  bool is_inline = false;
  bool is_virtual = false;
  bool is_constexpr = false;
  bool has_keyword_type = false;
};

class DeclarationFinder {
 public:
  explicit DeclarationFinder(const HostText& text) : text_(text), tokens_(text.tokens()) {
    for (const auto& [next_token, directive] : text.directives()) {
      if (contains(directive, "omp ") || contains(directive, "acc ")) after_binding_pragma_.insert(next_token);
    }
  }

  OptionalDeclarations run() {
    for (std::size_t i = 0; i < tokens_.size();) i = read_in_namespace(i);
    const auto may_be_no_class = [&](std::string_view name) {
      return !class_names_.contains(name) || other_names_.contains(name);
    };
    for (OptionalDeclaration& declaration : found_.list) std::erase_if(declaration.classes, may_be_no_class);
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool is(std::size_t i, std::string_view spelling) const { return text_.is(i, spelling); }
  [[nodiscard]] std::string_view word(std::size_t i) const { return i < tokens_.size() ? tokens_[i].text : ""; }

  // One past token `i`, or past the bracket that closes it.
  [[nodiscard]] std::size_t after_token(std::size_t i) const {
    return i < tokens_.size() && opens_bracket(tokens_[i]) ? std::min(closing_bracket(tokens_, i) + 1, tokens_.size())
                                                           : i + 1;
  }

  // The first of `stops` from token `i` on that is in no brackets and no template arguments; `end` if there is none.
  [[nodiscard]] std::size_t find_outside_angles(std::size_t i, std::size_t end,
                                                std::initializer_list<std::string_view> stops) const {
    while (i < end && !text_.is_any(i, stops)) i = is(i, "<") ? after_angles(i, end) : after_token(i);
    return std::min(i, end);
  }

  // Each of the `read` functions that returns an index returns that of the first token that it has not read.
  std::size_t read_in_namespace(std::size_t i) {
    if (is(i, "}") || is(i, ";") || (is(i, "inline") && is(i + 1, "namespace"))) return i + 1;
    if (is(i, "extern") && is(i + 2, "{")) return i + 3;
    if (!is(i, "namespace")) return read_declaration(i, false);
    for (; i < tokens_.size() && !is(i, "{") && !is(i, ";"); ++i) other_names_.insert(word(i));
    return i + 1;
  }

  void read_members(std::size_t open, std::size_t close) {
    for (std::size_t i = open + 1; i < close;)
      i = text_.is_any(i, {"public", "protected", "private"}) ? i + 2 : read_declaration(i, true);
  }

  std::size_t read_declaration(std::size_t begin, bool is_member) {
    const std::size_t end = end_of_declaration(begin);
    if (is(begin, "template") && text_.is_any(begin + 1, {"class", "struct", "union"}))
      found_.instantiates_class = true;
    if (text_.is_user(begin) || after_binding_pragma_.contains(begin)) return end;
    std::optional<Head> head = read_head(begin, end);
    // The braces of a `requires` expression do not end a declaration.
    if (!head) return is(end - 1, "}") && !is(end, "}") ? end_of_declaration(end) : end;
    OptionalDeclaration declaration{.begin = begin, .end = end, .classes = head->qualifiers, .is_member = is_member};
    if (head->key && defines_type(*head)) return read_type(*head, *head->key, std::move(declaration));
    if (read_names(*head, declaration) && !has_effect_by_attribute(*head))
      found_.list.push_back(std::move(declaration));
    return end;
  }

  // For a class with something between its `}` and its `;`, this is one past the `}`.
  [[nodiscard]] std::size_t end_of_declaration(std::size_t i) const {
    while (i < tokens_.size() && !is(i, ";")) {
      const bool is_brace = is(i, "{");
      i = after_token(i);
      if (is_brace && starts_declaration(i)) return i;
    }
    return std::min(i + 1, tokens_.size());
  }

  [[nodiscard]] bool starts_declaration(std::size_t i) const {
    return i < tokens_.size() && (tokens_[i].is_word() ? !is(i, "catch") : text_.is_any(i, {"}", "::", "[", "~"}));
  }

  // One past the `>` that closes the `<` at `i`; `end` if there is none before that.
  [[nodiscard]] std::size_t after_angles(std::size_t i, std::size_t end) const {
    for (int depth = 0; i < end; i = after_token(i)) {
      if (is(i, "<") || is(i, ">")) depth += angle_step(text_, i);
      if (depth == 0) return i + 1;
    }
    return end;
  }

  // One past the attribute or the operand in parentheses that starts at `i`; `i` if none does.
  [[nodiscard]] std::size_t after_operand(std::size_t i) const {
    if (is(i, "[") && is(i + 1, "[")) return after_token(i);
    return is(i + 1, "(") && takes_operand(text_, i) ? after_token(i + 1) : i;
  }

  // One past the `requires` clause that starts at `i`.
  [[nodiscard]] std::size_t after_constraints(std::size_t i, std::size_t end) const {
    for (++i; i < end; i += 2) {
      if (is(i, "requires")) i = is(i + 1, "(") ? after_token(i + 1) : i + 1;
      i = is(i, "(") || is(i, "{") ? after_token(i) : after_name(i, end);
      if (!text_.is_any(i, {"&", "|"})) break;
    }
    return i;
  }

  // One past a name such as `a::b<c>::d`.
  [[nodiscard]] std::size_t after_name(std::size_t i, std::size_t end) const {
    do {
      i += is(i, "::") ? 2 : 1;
      if (is(i, "<")) i = after_angles(i, end);
    } while (i < end && is(i, "::"));
    return i;
  }

  [[nodiscard]] std::optional<Head> read_head(std::size_t begin, std::size_t end) const {
    Head head{.begin = begin, .end = end};
    std::size_t i = is(begin, "__extension__") ? begin + 1 : begin;
    while (i < end && is(i, "template") && is(i + 1, "<")) {
      head.is_template = head.is_template || !is(i + 2, ">");
      i = after_angles(i + 1, end);
      if (is(i, "requires")) i = after_constraints(i, end);
    }
    // An explicit instantiation defines symbols.
    if (is(i, "template")) return std::nullopt;
    for (head.specifiers = i; i < end;) {
      if (const std::size_t next = after_operand(i); next != i) {
        i = next;
      } else if (is(i, "<")) {
        i = after_angles(i, end);
      } else if (is(i, "operator") || (tokens_[i].kind == Token::Kind::symbol && !continues_head(i))) {
        head.stop = i;
        return head;
      } else {
        read_word(i++, head);
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_keyword_type(std::size_t i) const {
    return text_.is_any(i, {"void", "bool", "char", "short", "int", "long", "unsigned", "float", "double", "auto"});
  }

  [[nodiscard]] bool continues_head(std::size_t i) const { return text_.is_any(i, {"::", "*", "&", "~"}); }

  void read_word(std::size_t i, Head& head) const {
    if (is(i, "::") && head.name && (*head.name == i - 1 || is(*head.name + 1, "<")))
      head.qualifiers.push_back(word(*head.name));
    if (is(i, "*") || is(i, "&")) head.qualifiers.clear();
    if (!tokens_[i].is_word() || is(i, "__extension__") || (is(i, "final") && head.key)) return;
    if (text_.is_any(i, {"inline", "__inline", "__inline__"})) {
      head.is_inline = true;
    } else if (text_.is_name(i)) {
      if (!is(i - 1, "::") && !is(i - 1, "~")) head.qualifiers.clear();
      if (!is(i - 1, "::")) ++head.name_count;
      head.name = i;
    } else {
      if (!head.key && text_.is_any(i, {"class", "struct", "union", "enum"})) head.key = i;
      head.is_typedef = head.is_typedef || is(i, "typedef");
      head.is_extern = head.is_extern || is(i, "extern");
      head.is_virtual = head.is_virtual || is(i, "virtual");
      head.is_static = head.is_static || is(i, "static");
      head.has_keyword_type = head.has_keyword_type || is_keyword_type(i);
      head.is_constexpr = head.is_constexpr || is(i, "constexpr") || is(i, "consteval");
    }
  }

  // Whether it is `struct A {`, `struct A : B {` or `struct A;`, and not `struct A* f();` or `struct A a{};`.
  [[nodiscard]] bool defines_type(const Head& head) const {
    return head.name_count <= 1 && text_.is_any(head.stop, {"{", ":", ";"});
  }

  // Attributes such as these make a symbol, run a function, or change how the compiler calls its own builtins.
  [[nodiscard]] bool has_effect_by_attribute(const Head& head) const {
    for (std::size_t i = head.begin; i < head.end && !is(i, "{"); ++i) {
      if (!text_.is_any(i, {"__attribute__", "__attribute"}) && !(is(i, "[") && is(i + 1, "["))) continue;
      for (const std::size_t end = after_operand(i); i + 1 < end; ++i) {
        const std::string_view name = word(i).starts_with("__") ? word(i).substr(2, word(i).size() - 4) : word(i);
        if (has(std::array<std::string_view, 9>{"used", "retain", "constructor", "destructor", "alias", "ifunc",
                                                "section", "symver", "simd"},
                name))
          return true;
      }
    }
    return false;
  }

  std::size_t read_type(const Head& head, std::size_t key, OptionalDeclaration declaration) {
    const std::size_t open = find_outside_angles(head.stop, head.end, {"{", ";"});
    if (open >= head.end) return head.end;
    const std::size_t after_body = is(open, "{") ? after_token(open) : open;
    declaration.end = end_of_statement(text_, after_body);
    const std::size_t end = declaration.end;
    const bool is_enum = is(key, "enum");
    if (head.name) {
      declaration.names.push_back(word(*head.name));
      class_names_.insert(word(*head.name));
      if (is(*head.name + 1, "<") && !declaration.is_member) add_matched_classes(head, *head.name + 1, declaration);
    }
    if (is_enum && !text_.is_any(key + 1, {"class", "struct"})) add_enumerators(open, after_body, declaration);
    // A type with no name is a part of its class, and anything after the body but a typedef's names is a variable.
    const bool stands_alone = is(after_body, ";") && (head.name || (is_enum && !declaration.is_member));
    if (head.is_typedef ? add_typedef_names(after_body, declaration) : stands_alone)
      found_.list.push_back(std::move(declaration));
    if (!is_enum) read_members(open, after_body - 1);
    return end;
  }

  void add_enumerators(std::size_t open, std::size_t end, OptionalDeclaration& declaration) {
    for (std::size_t i = open + 1; i < end; ++i) {
      if (text_.is_name(i) && (i == open + 1 || is(i - 1, ","))) add_other_name(i, declaration);
    }
  }

  void add_other_name(std::size_t i, OptionalDeclaration& declaration) {
    declaration.names.push_back(word(i));
    other_names_.insert(word(i));
  }

  // The `add` and `read` functions that return a `bool` return whether the declaration is optional.
  bool add_typedef_names(std::size_t i, OptionalDeclaration& declaration) {
    for (bool has_name = false; i < declaration.end;) {
      if (const std::size_t next = after_operand(i); next != i) {
        i = next;
      } else if (is(i, "(") && is(i + 1, "*") && text_.is_name(i + 2) && is(i + 3, ")") && !has_name) {
        i += 2;
      } else if (is(i, "(") || is(i, "[")) {
        if (!has_name) return false;
        i = after_token(i);
      } else if (is(i, ",") || is(i, ";")) {
        if (!std::exchange(has_name, false)) return false;
        ++i;
      } else {
        if (text_.is_name(i)) add_other_name(i, declaration);
        has_name = has_name || text_.is_name(i);
        ++i;
      }
    }
    return true;
  }

  bool read_names(const Head& head, OptionalDeclaration& declaration) {
    if (is(head.specifiers, "using")) return read_using(head, declaration);
    if (head.is_typedef) {
      // Parentheses at the end of the head hold the name, which is otherwise the last word of the head.
      declaration.classes.clear();
      const bool ends_with_name = head.name && !is(head.stop, "(");
      return add_typedef_names(ends_with_name ? *head.name : head.stop, declaration);
    }
    if (is(head.stop, "operator")) return !declaration.is_member && read_operator(head, declaration);
    if (!head.name) return false;
    return is(head.stop, "(") ? read_function(head, *head.name, declaration)
                              : read_variable(head, *head.name, declaration);
  }

  bool read_using(const Head& head, OptionalDeclaration& declaration) {
    declaration.classes.clear();
    if (!head.name || text_.is_any(head.specifiers + 1, {"namespace", "enum"})) return false;
    if (is(head.stop, "=")) {
      add_other_name(*head.name, declaration);
      return true;
    }
    declaration.names.push_back(word(*head.name));
    // In a class, it may inherit constructors.
    return is(head.stop, ";") && !declaration.is_member;
  }

  [[nodiscard]] bool has_body(const Head& head) const { return is(head.end - 1, "}") || is(head.end - 2, "}"); }

  // Whether a function in a namespace makes no symbol unless it is used.
  [[nodiscard]] bool is_made_on_demand(const Head& head) const {
    const bool is_definition = has_body(head) || is(head.end - 2, "default");
    return !is_definition || head.is_template || head.is_inline || head.is_static || head.is_constexpr;
  }

  // Whether one of the tokens after the head that are in no brackets is this one.
  [[nodiscard]] bool has_after_head(const Head& head, std::string_view spelling) const {
    std::size_t i = head.stop;
    while (i < head.end && !is(i, spelling)) i = after_token(i);
    return i < head.end;
  }

  bool read_function(const Head& head, std::size_t name, OptionalDeclaration& declaration) {
    const std::size_t after_parameters = after_token(head.stop);
    const bool is_before_parameters = name + 1 == head.stop || (is(name + 1, "<") && is(head.stop - 1, ">"));
    // The parentheses of `T (*f)(int)` and `T (max)()` hold the name.
    const bool holds_name = text_.is_any(head.stop + 1, {"*", "&"}) || is(after_parameters, "(");
    const bool is_plain_declaration = !has_body(head) && !head.is_template;
    if (!is_before_parameters || holds_name || (is_plain_declaration && has_after_head(head, ","))) return false;
    const bool has_result = head.name_count > 1 || head.has_keyword_type;
    if (has_result && !declaration.is_member) other_names_.insert(word(name));
    declaration.names.push_back(word(name));
    // A function that overrides another has the name of one that stays.
    if (declaration.is_member) return has_result && !head.is_virtual;
    const bool may_be_variable = is_plain_declaration && !head.is_extern;
    return is_made_on_demand(head) && (!may_be_variable || holds_parameters(head.stop, after_parameters - 1));
  }

  // Whether the parentheses hold something that the arguments of `Logger logger(a, b);` could not.
  [[nodiscard]] bool holds_parameters(std::size_t open, std::size_t close) const {
    for (std::size_t i = open + 1; i < close; i = is(i, "<") ? after_angles(i, close) : after_token(i)) {
      if (text_.is_any(i, {"new", "sizeof", "not", "and", "or"})) return false;
      const bool ends_type = is(i, "*") || is(i, "&") || is_keyword_type(i);
      if (ends_type && (is(i - 1, ">") || text_.is_any(i + 1, {",", ")"}))) return true;
      if (is(i, "const") || (tokens_[i].is_word() && text_.is_name(i + 1))) return true;
    }
    return close == open + 1;
  }

  bool read_operator(const Head& head, OptionalDeclaration& declaration) {
    if (!is(head.stop - 1, "::")) declaration.classes.clear();
    if (is(head.stop + 1, kLiteralOperator)) {
      declaration.names.push_back(kLiteralOperator);
    } else if (declaration.classes.empty()) {
      add_matched_classes(head, operator_parameters(text_, head.stop), declaration);
    }
    return is_made_on_demand(head);
  }

  bool read_variable(const Head& head, std::size_t name, OptionalDeclaration& declaration) {
    if (!text_.is_any(head.stop, {"=", ";", "{", "["}) || !is(head.end - 1, ";")) return false;
    if (is(name + 1, "<") && !declaration.is_member) add_matched_classes(head, name + 1, declaration);
    add_other_name(name, declaration);
    if (head.is_template) return true;
    if (has_after_head(head, ",")) return false;
    if (head.is_extern) return !has_after_head(head, "=") && !has_after_head(head, "{");
    if (head.is_constexpr) return head.qualifiers.empty();
    // A number, or a table of them, has no constructor.
    const bool has_only_literals =
        std::ranges::none_of(tokens_.subspan(head.stop, head.end - head.stop), &Token::is_word);
    return (head.is_static || head.is_inline) && head.name_count == 1 && has_only_literals;
  }

  // Adds each `A` for which an item of the list at `open` is `A<T>`, `const n::A<T>&` or the like. Among the arguments
  // of a specialisation, plain `A` counts too. A function's parameter of that form would accept whatever converts to
  // it.
  void add_matched_classes(const Head& head, std::size_t open, OptionalDeclaration& declaration) const {
    const bool is_function = is(open, "(");
    const std::size_t close = (is_function ? after_token(open) : after_angles(open, head.end)) - 1;
    for (std::size_t i = open + 1; i < close; ++i) {
      while (text_.is_any(i, {"const", "volatile", "::"}) || is(i + 1, "::")) ++i;
      const std::size_t name = i;
      i = is(name + 1, "<") ? after_angles(name + 1, close) : name + 1;
      const bool is_whole_type = text_.is_any(i, {",", ">", ")", "&", "*"}) || text_.is_name(i);
      const bool is_deduced =
          is(name + 1, "<") && is_template_parameter(head, name + 2) && text_.is_any(name + 3, {",", ">", "."});
      if (is_whole_type && !is_template_parameter(head, name) && (is_deduced || !is_function))
        declaration.classes.push_back(word(name));
      i = find_outside_angles(i, close, {","});
    }
  }

  [[nodiscard]] bool is_template_parameter(const Head& head, std::size_t name) const {
    for (std::size_t i = head.begin; i < head.specifiers; ++i) {
      if (word(i) == word(name) && text_.is_name(i)) return true;
    }
    return false;
  }

  const HostText& text_;
  Tokens tokens_;
  OptionalDeclarations found_;
  /// The tokens that follow a pragma which is about the next declaration.
  std::unordered_set<std::size_t> after_binding_pragma_;
  /// The names of classes and enums, and those of all else that a namespace has.
  std::unordered_set<std::string_view> class_names_;
  std::unordered_set<std::string_view> other_names_;
};

}  // namespace

OptionalDeclarations find_optional_declarations(const HostText& text) { return DeclarationFinder(text).run(); }

}  // namespace cukiln
