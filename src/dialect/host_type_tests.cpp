// The view cannot follow a type into a template, so it refuses the type on its way in. That is where it is an argument
// of a template, stands in `decltype` or its like, or is in the body of a function. A host type may still
// be that of a field or a pointer, be measured, and be given to the templates of `std` that need no more of it.
#include "dialect/host_type_tests.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "dialect/nvrtc_edits.hpp"
#include "model/virtual_path.hpp"
#include "source/host_folders.hpp"

namespace cukiln {
namespace {

using Kind = Declaration::Kind;

// The templates of `std` that hold a type, choose one, or ask what the stand-ins answer as libstdc++ does. Each may
// have `_t` or `_v` after it.
constexpr std::string_view kHarmlessTemplates =
    "array pair tuple optional variant span initializer_list reference_wrapper basic_string_view hash less greater "
    "equal_to conditional* enable_if* decay* remove_* add_* alignment_of* is_same* is_void* is_class* is_enum* "
    "is_union* is_array* is_pointer* is_reference* is_const is_const_v is_integral* is_floating_point* is_arithmetic* "
    "is_scalar* is_empty* is_polymorphic* is_standard_layout* is_trivial is_trivial_v is_trivially_copyable* "
    "is_default_constructible* is_copy_* is_move_* is_destructible* is_trivially_destructible* "
    "is_trivially_default_* is_trivially_copy_* is_trivially_move_* is_nothrow_default_* is_nothrow_copy_* "
    "is_nothrow_move_*";

class HostTypeFinder {
 public:
  HostTypeFinder(const Outline& outline, TokenEdits& edits)
      : outline_(outline), syntax_(outline.syntax()), edits_(edits) {}

  // A name is declared before it is used, so one pass finds the other names for host types too.
  void run() {
    std::size_t skipped_until = 0;
    for (std::size_t i = 0; i < outline_.size(); ++i) {
      const Declaration& declaration = outline_[i];
      if (!is_user_path(outline_.unit().position(declaration.begin).path)) continue;
      if (declaration.kind == Kind::using_directive) sees_std_ |= syntax_.has(declaration.head(), "std");
      if (edits_.is_dropped[declaration.begin]) continue;
      // The members of a class are declarations of their own.
      const TokenRange own{declaration.begin, declaration.kind == Kind::type ? declaration.body : declaration.end};
      if (is_chosen_for_host_type(declaration)) skipped_until = declaration.end;
      if (declaration.begin < skipped_until || !may_matter(own)) continue;
      note_names(i);
      const TokenRange body{declaration.body, declaration.is_function() ? declaration.end : declaration.body};
      if (!declaration.is_host_function()) check(own, body, declaration);
    }
    for (const std::string& expression : outline_.unit().expressions()) check_expression(expression);
  }

 private:
  // `template <> struct Traits<std::string>` serves only code that gives the type to `Traits`, which is refused.
  [[nodiscard]] bool is_chosen_for_host_type(const Declaration& declaration) const {
    const std::size_t name = declaration.name_token;
    return declaration.is_specialisation && has_host_type({name + 1, end_of_name(name)});
  }

  [[nodiscard]] bool may_matter(TokenRange range) const {
    for (std::size_t i = range.begin; i < range.end; ++i) {
      if (is_host_type(i) || is_host_object(i) || may_ask_if_literal(i)) return true;
    }
    return false;
  }

  [[nodiscard]] bool is_host_type(std::size_t i) const {
    const std::string_view word = syntax_.text(i);
    if (edits_.is_dropped[i] || !syntax_.is_word(i) || is_member_access(i)) return false;
    if (other_names_.contains(word)) return true;
    if (!outline_.unit().is_host_type_of_std(word)) return false;
    if (syntax_.is(i - 1, "::")) return syntax_.is(i - 2, "std") && !syntax_.is(i - 4, "cuda");
    // After `using namespace std`, a word such as `map` may still be a variable.
    const bool is_spelled_as_type =
        syntax_.is_any(i + 1, {"<", ">", ",", "&", "*", "::", ";"}) || syntax_.is_name(i + 1);
    return sees_std_ && outline_.named(word).empty() && is_spelled_as_type;
  }

  // The one trait of a class that the stand-in of a field's type can get wrong.
  [[nodiscard]] bool may_ask_if_literal(std::size_t i) const {
    return !objects_.empty() && syntax_.is_any(i, {"is_literal_type", "is_literal_type_v", "__is_literal_type"});
  }

  [[nodiscard]] bool is_member_access(std::size_t i) const {
    return syntax_.is(i - 1, ".") || (syntax_.is(i - 1, ">") && syntax_.is(i - 2, "-"));
  }

  // A field, a variable or a function whose type has a host type in it, as far as its name can show.
  [[nodiscard]] bool is_host_object(std::size_t i) const {
    if (edits_.is_dropped[i] || !object_names_.contains(syntax_.text(i))) return false;
    return std::ranges::all_of(outline_.named(syntax_.text(i)), [&](std::size_t index) {
      return objects_.contains(index) || edits_.is_dropped[outline_[index].begin];
    });
  }

  // `std::string`, but not `std::string::size_type` or `sizeof(std::string)`.
  [[nodiscard]] bool has_host_type(TokenRange range) const {
    for (std::size_t i = range.begin; i < range.end; i = syntax_.after(i)) {
      if (is_host_type(i) && !syntax_.is(end_of_name(i) + 1, "size_type")) return true;
    }
    return false;
  }

  [[nodiscard]] std::size_t end_of_name(std::size_t name) const {
    if (!syntax_.is(name + 1, "<")) return name + 1;
    const std::vector<TokenRange> arguments = syntax_.items(name + 1);
    const std::size_t close = arguments.empty() ? name + 2 : arguments.back().end;
    return syntax_.is(close, ">") ? close + 1 : name + 1;
  }

  void note_names(std::size_t index) {
    const Declaration& declaration = outline_[index];
    const bool is_object = declaration.kind == Kind::variable || declaration.is_function();
    if (is_object && has_host_type({declaration.specifiers, declaration.name_token})) {
      objects_.insert(index);
      object_names_.insert(declaration.names.begin(), declaration.names.end());
    }
    // A class has the members of its bases. The `type` of one class says nothing about that of another.
    const bool names_type = declaration.kind == Kind::alias || declaration.kind == Kind::using_declaration ||
                            (declaration.kind == Kind::type && !declaration.is_specialisation);
    if (!names_type || !has_host_type({declaration.specifiers, declaration.body})) return;
    for (const std::string_view name : declaration.names) {
      const bool is_shared = outline_.unit().library_has(name) || outline_.named(name).size() > 1;
      if (!declaration.is_member() || !is_shared) other_names_.insert(name);
    }
  }

  [[nodiscard]] bool is_harmless_template(std::size_t name) const {
    const std::string_view word = syntax_.text(name);
    const bool is_of_std = syntax_.is(name - 2, "std") || outline_.named(word).empty();
    return is_of_std && (outline_.unit().is_host_type_of_std(word) || matches_any(kHarmlessTemplates, word));
  }

  // The tokens after `i` in which a host type could be tested.
  [[nodiscard]] TokenRange tested_after(std::size_t i, const Declaration& declaration) const {
    const std::string_view word = syntax_.text(i);
    const bool is_question =
        syntax_.is_any(i, {"decltype", "noexcept", "__typeof__", "typeof"}) || word.starts_with("__is_");
    if (is_question && syntax_.is(i + 1, "(")) return {i + 1, syntax_.after(i + 1)};
    // Almost any container has an allocator for a default argument.
    if (word == "template" && i == declaration.begin && !syntax_.has({i, declaration.specifiers}, "allocator"))
      return {i, declaration.specifiers};
    if (word == "requires") {
      const std::size_t next = syntax_.is(i + 1, "(") ? syntax_.after(i + 1) : i + 1;
      return {i + 1, syntax_.is(next, "{") && next != declaration.body ? syntax_.after(next) : next};
    }
    if (!syntax_.is_name(i) || i == declaration.name_token) return {};
    const bool is_declared = !outline_.named(word).empty() || outline_.unit().library_has(word);
    if (syntax_.is(i + 1, "<") && is_declared && !is_harmless_template(i)) return {i + 1, end_of_name(i)};
    return {};
  }

  // The end of `sizeof(std::string)` or `std::is_same_v<T, std::string>`, which gives only a number; else `i`.
  [[nodiscard]] std::size_t end_of_harmless_question(std::size_t i) const {
    if (syntax_.text(i).starts_with("is_") && is_harmless_template(i)) return end_of_name(i);
    if (!syntax_.is_any(i, {"sizeof", "alignof"}) || !syntax_.is(i + 1, "(")) return i;
    const bool has_call = syntax_.is(syntax_.after(i + 1) - 2, ")");
    return has_call ? i : syntax_.after(i + 1);
  }

  // The end of `&config.name`, or of the `&((Config*)0)->name` in `offsetof`; else `i`.
  [[nodiscard]] std::size_t end_of_address(std::size_t i) const {
    if (!syntax_.is(i, "&") || syntax_.is_word(i - 1) || syntax_.is(i - 1, "&")) return i;
    std::size_t end = syntax_.is(i + 1, "(") ? syntax_.after(i + 1) : i + 1;
    while (syntax_.is_name(end) || syntax_.is_any(end, {".", "-", ">", "::", "["})) end = syntax_.after(end);
    return end;
  }

  // `config.name` as an argument or an initialiser. Any other use of it would call a function of the host's.
  [[nodiscard]] bool is_passed_on(std::size_t i, const Declaration& function) const {
    if (!is_host_object(i) || !syntax_.is_any(i + 1, {",", ")", ";", "}"})) return false;
    const auto is_own_field = [&](std::size_t index) {
      return function.is_member() && outline_[index].parent == function.parent;
    };
    return is_member_access(i) || std::ranges::any_of(outline_.named(syntax_.text(i)), is_own_field);
  }

  // In `body`, the type of any expression may be deduced, so every use of a host type counts as a test.
  void check(TokenRange range, TokenRange body, const Declaration& declaration) {
    std::size_t tested_until = 0;
    std::size_t addressed_until = 0;
    for (std::size_t i = range.begin; i < range.end; ++i) {
      if (edits_.is_dropped[i]) continue;
      if (const std::size_t end = end_of_harmless_question(i); end > i + 1) {
        check({i + 2, end}, {}, declaration);
        i = end - 1;
        continue;
      }
      addressed_until = std::max(addressed_until, end_of_address(i));
      const bool is_tested = i < tested_until;
      const bool is_in_body = body.contains(i) && i >= addressed_until;
      const bool tests_type = (is_tested || is_in_body) && has_host_type({i, i + 1});
      const bool tests_object = (is_tested && is_host_object(i)) || (is_in_body && is_passed_on(i, declaration));
      if (tests_type || tests_object || may_ask_if_literal(i)) refuse(i);
      tested_until = std::max(tested_until, tested_after(i, declaration).end);
    }
  }

  // A name expression has no line, so the error stands at the start of the source.
  void check_expression(std::string_view expression) {
    const std::vector<Token> tokens = lex(expression);
    const Syntax syntax(tokens);
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const bool is_of_std = syntax.is(i - 2, "std") && outline_.unit().is_host_type_of_std(syntax.text(i));
      const bool is_argument = syntax.has({0, i}, "<") && !syntax.has({0, i}, "sizeof");
      if (!is_argument || (!is_of_std && !other_names_.contains(syntax.text(i)))) continue;
      return edits_.insert(0, R"(static_assert(false, "a name expression gives a host type of std to a template; )"
                              R"(use compiler=\"nvcc\"");)");
    }
  }

  // The whole of `std::vector<int>` or `config.name` goes, since a member that is missing would be no hard error.
  void refuse(std::size_t name) {
    std::size_t first = name;
    while (syntax_.is_any(first - 1, {"::", "."}) && syntax_.is_name(first - 2)) first -= 2;
    if (syntax_.is(first - 1, "::")) --first;
    if (is_member_access(first)) return edits_.insert(name + 1, "+ " + unsupported("host_type"));
    edits_.replace(first, end_of_name(name), unsupported("host_type"));
  }

  const Outline& outline_;
  const Syntax& syntax_;
  TokenEdits& edits_;
  bool sees_std_ = false;
  // The aliases of host types, and the classes that derive from one.
  std::unordered_set<std::string_view> other_names_;
  std::set<std::size_t> objects_;
  std::unordered_set<std::string_view> object_names_;
};

}  // namespace

void refuse_tests_of_host_types(const Outline& outline, TokenEdits& edits) { HostTypeFinder(outline, edits).run(); }

}  // namespace cukiln
