// A declaration is template heads, specifiers, and declarators with their initialisers or a body. That much needs no
// types: the first name among the specifiers is the type, and the next is what is declared. Whatever stands in
// brackets is skipped whole.
//
// The reader is strict, since a declaration that is misread as host code would silently vanish. Each `read_` and
// `skip_` function moves past its piece, and returns false if the text is something else.
#include "dialect/declaration_reader.hpp"

#include <algorithm>
#include <utility>

#include "dialect/host_names.hpp"

namespace cukiln {
namespace {

using Kind = Declaration::Kind;

constexpr int kDeepestParentheses = 20;

// `a::B<int>::c`.
struct Name {
  // "operator" for an operator, "~" for a destructor, and empty for none.
  std::string_view last;
  std::size_t token = 0;
  std::string_view qualifier;
  // All the qualifiers, each followed by `::`.
  std::string qualifiers;
  bool has_template_arguments = false;
};

struct Declarator {
  Name name;
  // The `(` of its parameters, if it declares a function.
  std::optional<std::size_t> parameters;
  bool is_const = false;
  // A `*` or a `&` has been read since the name, so that what follows is a part of the type: `(*name)(int)`.
  bool is_indirect = false;
};

class DeclarationReader {
 public:
  DeclarationReader(const Syntax& syntax, TokenRange range, Declaration blank, KnownNames& known)
      : syntax_(syntax), known_(known), at_(range.begin), end_(range.end), result_(std::move(blank)) {}

  std::optional<Declaration> run() {
    result_.begin = result_.specifiers = at_;
    result_.name_token = syntax_.size();
    if (!read_any_kind() || at_ > end_) return std::nullopt;
    result_.end = at_;
    result_.body = body_.value_or(at_);
    if (is_usable_anywhere()) raise_space(ExecutionSpace::any);
    note_names();
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool is(std::string_view text) const { return at_ < end_ && syntax_.is(at_, text); }
  [[nodiscard]] bool is_any(std::initializer_list<std::string_view> texts) const {
    return at_ < end_ && syntax_.is_any(at_, texts);
  }
  [[nodiscard]] bool is_next(std::string_view text) const { return syntax_.is(at_ + 1, text); }

  // Moves past a token, or past the whole of a bracket that it opens.
  void step() { at_ = syntax_.after(at_); }

  bool skip(std::string_view text) { return skip_any({text}); }
  bool skip_any(std::initializer_list<std::string_view> texts) {
    if (!is_any(texts)) return false;
    step();
    return true;
  }

  // A keyword with its parentheses, such as `decltype(x)`.
  bool skip_call(std::initializer_list<std::string_view> keywords) {
    return is_next("(") && skip_any(keywords) && skip("(");
  }

  bool skip_past_semicolon() {
    at_ = syntax_.find(at_, end_, {";"});
    return skip(";");
  }

  bool skip_template_arguments() {
    const std::optional<std::size_t> after = after_template_arguments(syntax_, {at_, end_}, known_);
    at_ = after.value_or(at_);
    return after.has_value();
  }

  // A type or an expression.
  void skip_until(std::initializer_list<std::string_view> ends) {
    while (at_ < end_ && !is_any(ends)) {
      const bool opens = is("<") && opens_template_arguments(syntax_, at_, known_);
      if (!opens || !skip_template_arguments()) step();
    }
  }

  void raise_space(ExecutionSpace space) { result_.space = std::max(result_.space, space); }

  // Returns whether there were any.
  bool read_attributes() {
    const std::size_t start = at_;
    while (read_attribute()) {
    }
    return at_ > start;
  }

  bool read_attribute() {
    if (is("[") && is_next("[")) return skip("[");
    if (skip_call({"alignas", "__declspec"})) return true;
    if (at_ < end_ && is_visibility_macro(syntax_.text(at_))) return skip(syntax_.text(at_));
    const std::size_t first = at_ + 3;
    if (!skip_call({"__attribute__", "__attribute"})) return false;
    for (std::size_t i = first; i < at_; i = syntax_.after(i)) {
      if (syntax_.is(i, "host")) result_.is_marked_host = true;
      if (syntax_.is(i, "global")) raise_space(ExecutionSpace::kernel);
      if (syntax_.is_any(i, {"device", "constant", "shared", "managed"})) raise_space(ExecutionSpace::device);
    }
    return true;
  }

  bool read_any_kind() {
    skip("__extension__");
    if (skip_call({"static_assert"})) return finish_as(Kind::static_assertion);
    if (is_registration_macro(syntax_.text(at_)) && is_next("(")) return read_registration();
    if (is("extern") && syntax_.is_literal(at_ + 1)) {
      result_.is_extern_c = is_next("\"C\"");
      at_ += 2;
    }
    if (is("extern") && is_next("template")) step();
    const bool is_instantiation = is("template") && !is_next("<") && skip("template");
    while (is("template")) {
      if (!read_template_head()) return false;
    }
    result_.specifiers = at_;
    if (skip("using")) return read_using();
    if (skip_any({"namespace", "concept"})) return read_alias();
    if (!read_specifiers() || !read_declarators()) return false;
    if (is_instantiation) result_.kind = Kind::explicit_instantiation;
    return true;
  }

  bool finish_as(Kind kind) {
    result_.kind = kind;
    return skip(";");
  }

  // `PYBIND11_MODULE(name, m) { ... }` is taken for a host function that has the macro's name.
  bool read_registration() {
    result_.kind = Kind::function;
    declare({.last = syntax_.text(at_), .token = at_, .qualifier = {}, .qualifiers = {}});
    result_.parameters = ++at_;
    while (skip("(")) {
    }
    if (is_any({".", "-"})) return skip_past_semicolon();
    if (is("{")) body_ = at_;
    skip_any({"{", ";"});
    return true;
  }

  bool read_template_head() {
    step();
    if (!is("<")) return false;
    if (is_next(">")) {
      result_.is_specialisation = true;
    } else {
      result_.is_template = true;
    }
    has_template_head_ = true;
    note_template_parameters();
    return skip_template_arguments() && skip_requires_clause();
  }

  // In `template <int N, bool kSmall = N<4>`, this shows that the second `<` compares.
  void note_template_parameters() {
    for (std::size_t i = at_; i < end_ && !syntax_.is_any(i, {"{", ";"}); i = syntax_.after(i)) {
      if (syntax_.is(i, ">") && syntax_.is_word(i + 1)) {
        // `template <class> class List` is a parameter too.
        const bool is_parameter =
            syntax_.is_any(i + 1, {"class", "typename"}) && syntax_.is_any(i + 3, {",", ">", "="});
        if (!is_parameter) return;
        known_.templates.insert(syntax_.text(i + 2));
      }
      const bool follows_type = syntax_.is_name(i - 1) || syntax_.is_type_keyword(i - 1);
      if (follows_type && syntax_.is_name(i)) known_.values.insert(syntax_.text(i));
    }
  }

  // Also true where there is none.
  bool skip_requires_clause() {
    if (!skip("requires")) return true;
    do {
      if (!skip_constraint()) return false;
    } while (skip_any({"and", "or"}) || (skip_any({"&", "|"}) && skip_any({"&", "|"})));
    return true;
  }

  bool skip_constraint() {
    if (skip("requires")) {
      skip("(");
      return skip("{");
    }
    if (skip_any({"(", "true", "false"})) return true;
    Name name;
    if (!read_name(name)) return false;
    // A trait that is built in, such as `__is_class(T)`.
    if (name.last.starts_with("__")) skip("(");
    return true;
  }

  bool read_using() {
    Name name;
    if (skip_any({"namespace", "enum"})) {
      if (!read_name(name)) return false;
      result_.names = {name.last};
      return finish_as(Kind::using_directive);
    }
    if (syntax_.is_name(at_) && !is_next("::") && !is_next("<")) return read_alias();
    do {
      skip("typename");
      if (!read_name(name)) return false;
      result_.names.push_back(name.last);
      skip_ellipsis();
    } while (skip(","));
    return finish_as(Kind::using_declaration);
  }

  bool read_alias() {
    Name name;
    if (!read_name(name)) return false;
    declare(name);
    read_attributes();
    result_.kind = Kind::alias;
    return skip("=") && skip_past_semicolon();
  }

  void skip_ellipsis() {
    while (skip(".")) {
    }
  }

  bool read_name(Name& name) {
    name = {};
    skip("::");
    while (read_name_part(name)) {
      // `A::*` starts a pointer to a member.
      if (!is("::") || is_next("*")) return true;
      step();
      name.qualifier = name.last;
      name.qualifiers.append(name.last).append("::");
    }
    return false;
  }

  bool read_name_part(Name& name) {
    skip("template");
    name.token = at_;
    name.last = syntax_.text(at_);
    name.has_template_arguments = false;
    if (skip("operator")) return skip_operator_name();
    if (skip_call({"decltype", "__decltype", "__typeof__", "__typeof", "typeof", "__underlying_type"})) return true;
    skip("~");
    if (at_ >= end_ || !syntax_.is_name(at_)) return false;
    step();
    name.has_template_arguments = is("<");
    return !is("<") || skip_template_arguments();
  }

  bool skip_operator_name() {
    // This is the `()` of `operator()`, the `,` of `operator,` or the `decltype(x)` of a conversion, if it is one.
    if (!skip_call({"decltype"})) step();
    skip_until({"(", ")", ";", ","});
    return at_ < end_;
  }

  bool read_specifiers() {
    bool has_named_type = false;
    while (at_ < end_) {
      // In `MACRO int f()`, the first word is no type. Only a concept may stand before one, and only before `auto`.
      if (has_named_type && syntax_.is_type_keyword(at_) && !is("auto")) return false;
      if (read_attributes() || read_keyword_specifier()) continue;
      if (is_any({"struct", "class", "union", "enum"})) {
        if (std::exchange(has_type_, true) || !read_class_specifier()) return false;
        continue;
      }
      if (has_type_) return true;
      const std::size_t start = at_;
      skip("typename");
      Name name;
      if (!read_name(name)) return false;
      if (needs_no_type(name)) {
        at_ = start;
        return true;
      }
      if (name.last == "decltype" && syntax_.is(name.token + 2, "auto")) has_auto_ = true;
      has_type_ = has_named_type = true;
    }
    return false;
  }

  bool read_keyword_specifier() {
    if (syntax_.is_type_keyword(at_)) {
      has_type_ = true;
      if (is("auto")) has_auto_ = true;
      step();
      return true;
    }
    if (skip_call({"explicit"})) return true;
    const auto take = [&](std::initializer_list<std::string_view> keywords, bool& flag) {
      const bool is_taken = skip_any(keywords);
      flag = flag || is_taken;
      return is_taken;
    };
    return take({"const", "__const"}, result_.is_const) || take({"static"}, result_.is_static) ||
           take({"constexpr", "consteval"}, result_.is_constexpr) || take({"virtual"}, result_.is_virtual) ||
           take({"inline", "__inline__", "__inline"}, result_.is_inline) || take({"friend"}, result_.is_friend) ||
           take({"typedef"}, is_typedef_) || take({"extern"}, is_extern_) ||
           skip_any({"explicit", "volatile", "mutable", "thread_local", "__thread", "constinit", "register",
                     "__restrict__", "__restrict", "__volatile__", "__noinline__"});
  }

  // A constructor, a destructor, a conversion or a deduction guide. The name has just been read.
  [[nodiscard]] bool needs_no_type(const Name& name) const {
    if (name.last == "operator" || name.last == "~") return true;
    if (!is("(") || is_next("*") || is_next("&")) return false;
    const bool is_constructor = name.last == (name.qualifier.empty() ? result_.owner : name.qualifier);
    return is_constructor || syntax_.is(syntax_.after(at_), "-");
  }

  // `struct A`, or `struct A final : B { ... }`.
  bool read_class_specifier() {
    const bool is_enum = is("enum");
    step();
    const bool is_scoped = is_enum && skip_any({"class", "struct"});
    read_attributes();
    if (!is_any({"{", ":"}) && !read_name(class_name_)) return false;
    if (is_next("{") || is_next(":")) skip("final");
    if (is(":")) {
      while (at_ < end_ && !is_any({"{", ";"})) {
        if (!is("<") || !skip_template_arguments()) step();
      }
    }
    if (!is("{")) return true;

    result_.kind = Kind::type;
    body_ = at_;
    if (!class_name_.last.empty()) declare(class_name_);
    if (is_enum && !is_scoped) add_enumerators();
    // The members of `union { int a; float b; };` belong to the enclosing scope.
    step();
    result_.declares_objects = !is_enum && class_name_.last.empty() && !is_typedef_;
    return true;
  }

  void add_enumerators() {
    for (std::size_t i = at_ + 1; i < syntax_.after(at_); i = syntax_.after(i)) {
      if (!syntax_.is_any(i - 1, {"{", ","}) || !syntax_.is_name(i)) continue;
      result_.names.push_back(syntax_.text(i));
      known_.values.insert(syntax_.text(i));
    }
  }

  void declare(const Name& name) {
    result_.names.push_back(name.last);
    if (result_.names.size() > 1) return;
    result_.name_token = name.token;
    if (has_template_head_ && name.has_template_arguments && !result_.is_member()) result_.is_specialisation = true;
    if (result_.kind == Kind::type && name.has_template_arguments) result_.is_specialisation = has_template_head_;
    if (name.qualifier.empty() || result_.is_member()) return;
    result_.owner = name.qualifier;
    result_.scope += name.qualifiers;
  }

  bool read_declarators() {
    if (is(";")) return read_end_without_declarators();
    const bool is_type = result_.kind == Kind::type;
    if (!is_type) result_.kind = is_typedef_ ? Kind::alias : Kind::variable;
    // `typedef` may follow the braces.
    if (is_type) result_.declares_objects = !is_typedef_;
    bool has_constant = false;
    for (bool is_first = true; is_first || skip(","); is_first = false) {
      Declarator declarator{.name = {}, .parameters = {}, .is_const = result_.is_const};
      if (!read_declarator(declarator, 0)) return false;
      if (declarator.parameters && is_first && result_.kind == Kind::variable && !is(","))
        return read_function(declarator, *declarator.parameters);
      if (!has_type_) return false;
      if (is_type && !declarator.name.last.empty()) result_.names.push_back(declarator.name.last);
      if (!is_type && !declarator.name.last.empty()) declare(declarator.name);
      // The value of `extern const int n;` is only on the host.
      has_constant = has_constant || (declarator.is_const && !(is_extern_ && is_any({",", ";"})));
      if (!skip_initialiser()) return false;
    }
    result_.is_const = has_constant;
    return skip(";");
  }

  bool read_end_without_declarators() {
    if (result_.kind == Kind::type) return skip(";");
    // `friend T;` has no class key, and so no name.
    if (class_name_.last.empty() && !result_.is_friend) return false;
    if (!class_name_.last.empty()) declare(class_name_);
    return finish_as(Kind::forward_declaration);
  }

  bool read_declarator(Declarator& declarator, int depth) {
    const bool is_pointer = read_pointer_operators(declarator);
    // `int : 3` pads a class.
    if (is(":") && result_.is_member()) return true;
    if (is("[") && has_auto_) return read_structured_binding();
    if (skip_opening_parenthesis()) {
      if (depth > kDeepestParentheses || !read_declarator(declarator, depth + 1) || !skip(")")) return false;
      // `MACRO(name);` would be a variable in redundant parentheses, which nobody means.
      if (!declarator.is_indirect && !declarator.parameters && !is_any({"(", "["})) return false;
    } else if (!read_name(declarator.name)) {
      return false;
    }
    read_suffixes(declarator);
    declarator.is_indirect = declarator.is_indirect || is_pointer;
    return true;
  }

  bool skip_opening_parenthesis() {
    if (!is("(")) return false;
    ++at_;
    return true;
  }

  // Returns whether there were any. In `const T* p`, it is not the variable that is const.
  bool read_pointer_operators(Declarator& declarator) {
    bool is_pointer = false;
    while (true) {
      if (skip("*") || skip_member_pointer()) {
        is_pointer = true;
        declarator.is_const = false;
      } else if (skip("&")) {
        is_pointer = true;
      } else if (skip("const")) {
        declarator.is_const = true;
      } else if (!skip_any({"volatile", "__restrict__", "__restrict"}) && !read_attributes() &&
                 !read_late_specifier()) {
        return is_pointer;
      }
    }
  }

  // nvcc takes `float* __forceinline__ f()`.
  bool read_late_specifier() { return is_any({"inline", "__inline__", "__noinline__"}) && read_keyword_specifier(); }

  bool skip_member_pointer() {
    const std::size_t start = at_;
    Name name;
    if ((is_next("::") || is_next("<")) && read_name(name) && skip("::") && skip("*")) return true;
    at_ = start;
    return false;
  }

  bool read_structured_binding() {
    for (const TokenRange item : syntax_.items(at_)) result_.names.push_back(syntax_.text(item.begin));
    return skip("[");
  }

  void read_suffixes(Declarator& declarator) {
    while (true) {
      if (read_attributes() || skip("[") || skip_call({"asm", "__asm__", "__asm"})) continue;
      if (!is("(") || holds_arguments(declarator)) return;
      if (!declarator.is_indirect && !declarator.parameters) declarator.parameters = at_;
      step();
      read_function_qualifiers();
    }
  }

  // `dim3 block(kWidth, 8);` is a variable. One whose arguments could all be types passes for a function.
  [[nodiscard]] bool holds_arguments(const Declarator& declarator) const {
    if (result_.is_member() || declarator.name.last == "operator" || !has_type_) return false;
    if (result_.kind == Kind::type || starts_expression(at_ + 1)) return true;
    // A comma after a `<` may part template arguments, and what follows a `=` is a default argument.
    const std::size_t end = syntax_.find(at_ + 1, syntax_.after(at_), {"<", "="});
    for (std::size_t i = at_ + 1; i < end; i = syntax_.after(i)) {
      if (syntax_.is(i, ",") && starts_expression(i + 1)) return true;
    }
    return false;
  }

  // Whether no parameter can start as this does: `8`, `&x`, `n + 1` or `ns::n * 2`.
  [[nodiscard]] bool starts_expression(std::size_t i) const {
    if (syntax_.is_literal(i) || syntax_.is_any(i, {"-", "&", "{", "(", "true", "false", "nullptr", "sizeof"}))
      return true;
    while (syntax_.is(i, "::") || (syntax_.is_name(i) && syntax_.is(i + 1, "::"))) ++i;
    if (!syntax_.is_name(i)) return false;
    return syntax_.is_any(i + 1, {"+", "-", "/", "%", "|", "^", "?"}) ||
           (syntax_.is(i + 1, ".") && !syntax_.is(i + 2, ".")) ||
           (syntax_.is_any(i + 1, {"*", "&", "("}) && syntax_.is_literal(i + 2));
  }

  void read_function_qualifiers() {
    while (skip_call({"noexcept", "throw"}) || read_attributes() ||
           skip_any({"const", "volatile", "&", "noexcept", "__restrict__", "__restrict"})) {
    }
    if (!is("-") || !is_next(">")) return;
    const std::size_t start = at_ += 2;
    skip_until({"{", ";", "=", ",", ")", "requires", "override", "final", "try", "__attribute__"});
    has_auto_ =
        syntax_.find(start, at_, {"auto"}) < at_ || (syntax_.is(start, "decltype") && syntax_.is(start + 2, "auto"));
  }

  bool skip_initialiser() {
    // In `struct MACRO Name { ... };`, the braces are no initialiser.
    if (is("{") && (!class_name_.last.empty() || syntax_.is(syntax_.after(at_) - 2, ";")) && !body_) return false;
    if (skip_any({"{", "("}) || !skip_any({"=", ":"})) return true;
    // A template declares one name, so no comma can start another.
    if (has_template_head_) at_ = syntax_.find(at_, end_, {";"});
    skip_until({",", ";"});
    return true;
  }

  bool read_function(const Declarator& declarator, std::size_t open) {
    const Name& name = declarator.name;
    const bool is_guide = !has_type_ && name.qualifier.empty() && syntax_.is(syntax_.after(open), "-");
    result_.kind = is_guide ? Kind::deduction_guide : Kind::function;
    declare(name);
    result_.parameters = open;
    result_.has_deduced_result = has_auto_ || (name.last == "operator" && syntax_.is(name.token + 1, "auto"));
    const TokenRange parameters{result_.parameters + 1, syntax_.after(result_.parameters)};
    if (syntax_.find(parameters.begin, parameters.end, {"auto"}) < parameters.end) result_.is_template = true;

    while (skip_any({"override", "final"})) result_.is_virtual = true;
    read_attributes();
    if (!skip_requires_clause()) return false;
    if (skip("=")) {
      if (is_any({"default", "delete"})) raise_space(ExecutionSpace::any);
      return skip_any({"default", "delete", "0"}) && skip(";");
    }
    // `const int size(kRows);` passes for a function.
    const bool may_be_constant = result_.is_const && !declarator.is_indirect && result_.owner.empty();
    if (may_be_constant && is(";")) raise_space(ExecutionSpace::any);
    return skip(";") || read_function_body();
  }

  bool read_function_body() {
    body_ = at_;
    skip("try");
    if (skip(":")) {
      do {
        Name member;
        if (!read_name(member) || !skip_any({"(", "{"})) return false;
        skip_ellipsis();
      } while (skip(","));
    }
    if (!skip("{")) return false;
    while (skip_call({"catch"})) {
      if (!skip("{")) return false;
    }
    return true;
  }

  [[nodiscard]] bool is_usable_anywhere() const {
    if (result_.is_constexpr) return true;
    if (result_.kind == Kind::variable) return result_.is_const;
    return !result_.is_function();
  }

  void note_names() {
    if (result_.names.empty() || result_.is_operator()) return;
    if (has_template_head_ && !result_.is_qualified_definition()) {
      known_.templates.insert(result_.names.front());
    } else if (result_.kind == Kind::variable && !has_template_head_) {
      known_.values.insert(result_.names.begin(), result_.names.end());
    }
  }

  const Syntax& syntax_;
  KnownNames& known_;
  std::size_t at_;
  std::size_t end_;
  Declaration result_;
  std::optional<std::size_t> body_;
  // The name after `struct`, `class`, `union` or `enum`.
  Name class_name_;
  bool has_template_head_ = false;
  bool has_type_ = false;
  bool has_auto_ = false;
  bool is_typedef_ = false;
  bool is_extern_ = false;
};

}  // namespace

std::optional<Declaration> read_declaration(const Syntax& syntax, TokenRange range, const Declaration& blank,
                                            KnownNames& known) {
  return DeclarationReader(syntax, range, blank, known).run();
}

}  // namespace cukiln
