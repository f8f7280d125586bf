// The rules go by names alone, since the types of host code are not known. Dropping too much is the danger: a missing
// overload or specialisation does not fail the compile, but silently makes the compiler choose another. So a
// declaration goes only if it follows the grammar, is no device code, and can be used only through a name that no kept
// code has. Keeping too much costs only an error, which recovery.hpp deals with.
#include "dialect/keep_rules.hpp"

#include <algorithm>
#include <array>

#include "model/virtual_path.hpp"

namespace cukiln {
namespace {

using Kind = Declaration::Kind;

// `a + b` calls an operator, `for (x : range)` calls `begin` and `end`, and `auto [a, b] = x` calls `get`.
bool is_called_by_language(const Declaration& declaration) {
  return std::ranges::any_of(declaration.names, [](std::string_view name) {
    return has(std::array{"operator", "begin", "end", "get"}, name);
  });
}

// Whether a function decides how its class is laid out or passed, though nothing names it: `virtual void f();`,
// `Shape();` or `~Shape();`.
bool shapes_class(const Declaration& function) {
  return function.is_virtual || function.is_constructor() || function.declares("~");
}

// A template argument or a parameter whose type is a class by itself, such as `const ns::Logger& log`.
struct DirectUse {
  std::string_view name;
  // It is a pointer or a reference that is not const, so no other type converts to it.
  bool takes_no_conversion = false;
};

std::optional<DirectUse> direct_use(const Syntax& syntax, TokenRange item) {
  std::size_t i = item.begin;
  while (syntax.is_any(i, {"const", "::"}) || syntax.is(i + 1, "::")) ++i;
  if (i >= item.end || !syntax.is_name(i)) return std::nullopt;
  const bool is_indirect = syntax.is(i + 1, "*") || (syntax.is(i + 1, "&") && !syntax.is(i + 2, "&"));
  const DirectUse use{.name = syntax.text(i), .takes_no_conversion = is_indirect && !syntax.has(item, "const")};
  for (++i; i < item.end && syntax.is_any(i, {"const", "*", "&"});) ++i;
  if (i < item.end && syntax.is_name(i)) ++i;
  return i == item.end ? std::optional(use) : std::nullopt;
}

}  // namespace

bool is_empty_special_member(const Declaration& function) {
  return (function.is_constructor() || function.declares("~")) && function.end == function.body + 2;
}

bool KeepRules::is_users(const Declaration& declaration) const {
  return is_user_path(outline_.unit().position(declaration.begin).path);
}

bool KeepRules::is_root(const Declaration& declaration, Linkage linkage) const {
  if (declaration.is_member()) return false;
  if (declaration.kind == Kind::unknown) return true;
  const bool is_linked = linkage == Linkage::relocatable;
  if (declaration.kind == Kind::explicit_instantiation) return is_linked && instantiates_device_code(declaration);
  // Another program may call it, and so may inline assembly or the compiler itself if its name is not mangled.
  if (declaration.is_function() && !declaration.is_kernel()) {
    const bool is_visible = declaration.is_extern_c || (is_linked && declaration.is_exported());
    return declaration.has_body() && declaration.space != ExecutionSpace::host && is_visible;
  }
  // The host can ask for any kernel or device variable by its name.
  return declaration.is_device_code() && is_users(declaration);
}

bool KeepRules::must_be_checked(const Declaration& declaration) const {
  if (!is_users(declaration)) return false;
  if (declaration.kind == Kind::explicit_instantiation) return instantiates_device_code(declaration);
  if (declaration.kind == Kind::static_assertion) return !waits_for_instance(declaration);
  return declaration.is_device_code() || declaration.kind == Kind::unknown;
}

// An assertion that names a parameter or a member of its template cannot fail unless some code uses the template.
bool KeepRules::waits_for_instance(const Declaration& assertion) const {
  if (!assertion.is_template) return false;
  const Syntax& syntax = outline_.syntax();
  for (std::size_t i = assertion.begin; i < assertion.end; ++i) {
    if (!syntax.is_name(i)) continue;
    const Namesakes& namesakes = outline_.namesakes(syntax.text(i));
    if (namesakes.free == 0 || namesakes.free < namesakes.indices.size()) return true;
  }
  return false;
}

// An instance of a kernel is built only when it is asked for, however many the file lists.
bool KeepRules::instantiates_device_code(const Declaration& instantiation) const {
  if (instantiation.names.empty() || outline_.syntax().is(instantiation.begin, "extern")) return false;
  const Namesakes& namesakes = outline_.namesakes(instantiation.names.front());
  const auto has_assertion = [&](std::size_t type) {
    return std::ranges::any_of(outline_.members_of(type),
                               [&](std::size_t member) { return outline_[member].kind == Kind::static_assertion; });
  };
  return namesakes.free_kernels == 0 &&
         (namesakes.has_device_code || std::ranges::any_of(namesakes.indices, has_assertion));
}

Treatment KeepRules::treatment_of(const Declaration& declaration) const {
  if (is_out_of_reach(declaration)) return Treatment::drop;
  if (declaration.is_host_variable()) return treatment_of_host_variable(declaration);
  if (!is_needed(declaration)) return Treatment::drop;
  return declaration.is_host_function() ? treatment_of_host_function(declaration) : Treatment::keep;
}

// A host function keeps its declaration, so that it still takes part in overloading. In `decltype(size())`, the result
// type of `auto size() { ... }` comes from its body, which must then stay too.
Treatment KeepRules::treatment_of_host_function(const Declaration& function) const {
  const bool may_give_type = is_mentioned_unevaluated(function) || may_be_called_unnamed(function);
  const bool needs_body = (function.has_deduced_result && may_give_type) || is_empty_special_member(function);
  if (needs_body || !function.has_body()) return Treatment::keep;
  return function.is_qualified_definition() ? Treatment::drop : Treatment::keep_without_body;
}

// A kernel can use `static int table[4];` only for its type, as in `sizeof(table)`. Any other use is an error, and must
// not fall to something else of that name in an outer scope.
Treatment KeepRules::treatment_of_host_variable(const Declaration& variable) const {
  if (!variable.is_member() && !variable.owner.empty()) return Treatment::drop;
  if (is_mentioned_unevaluated(variable)) return Treatment::keep;
  const bool may_hide = !variable.scope.empty() && std::ranges::any_of(variable.names, [&](std::string_view name) {
    const bool has_substitute = !outline_.namesakes(name).are_all_for_host || outline_.unit().library_has(name);
    return has_substitute && mentions_.all.contains(name);
  });
  if (!may_hide) return Treatment::drop;
  return variable.is_member() ? Treatment::keep : Treatment::placeholder;
}

// Nothing in `namespace fmt` can be found, not even by its arguments, unless some code names `fmt` or stands in it.
bool KeepRules::is_out_of_reach(const Declaration& declaration) const {
  if (declaration.is_member() || !declaration.owner.empty() || declaration.scope.empty()) return false;
  const std::string_view outermost = declaration.outermost_scope();
  return !mentions_.all.contains(outermost) && !outline_.unit().library_has(outermost);
}

// `using namespace` changes what the names after it mean, unless the namespace is one that the stand-ins lack.
bool KeepRules::is_needed_using_directive(const Declaration& directive) const {
  const std::string_view first = outline_.syntax().text(directive.specifiers + 2);
  const bool is_for_bindings = has(std::array{"py", "pybind11", "nb", "nanobind", "cv"}, first);
  return !is_for_bindings || outline_.unit().library_has(first) || outline_.has_namespace(first);
}

bool KeepRules::is_needed(const Declaration& declaration) const {
  if (declaration.kind == Kind::explicit_instantiation) return false;
  if (declaration.is_member()) return is_needed_member(declaration);
  if (declaration.kind == Kind::using_directive) return is_needed_using_directive(declaration);
  // `int Shape::area() const { ... }` stays with its declaration in the class.
  if (declaration.is_qualified_definition() && !outline_.named(declaration.owner).empty())
    return mentions_.all.contains(declaration.owner) && is_needed_member(declaration);
  if (declaration.is_specialisation) return may_be_chosen(declaration) && !is_about_unmentioned_class(declaration);
  if (declaration.is_function()) return is_needed_free_function(declaration);
  if (declaration.kind == Kind::using_declaration) return is_needed_using_declaration(declaration);
  // A library's headers use each other, and only some of them are in the outline.
  return is_mentioned(declaration) || (!is_users(declaration) && is_named_by_library(declaration));
}

bool KeepRules::is_needed_member(const Declaration& member) const {
  const bool matters_unnamed = member.is_field() || member.kind == Kind::unknown ||
                               member.kind == Kind::static_assertion || member.kind == Kind::using_declaration ||
                               member.kind == Kind::using_directive || member.names.empty();
  if (matters_unnamed || is_mentioned(member)) return true;
  if (member.is_function()) return may_be_called_unnamed(member);
  return is_named_by_library(member);
}

bool KeepRules::is_needed_free_function(const Declaration& function) const {
  if (is_harmful_to_declare(function)) return false;
  // The word `operator` is the name of no operator in particular.
  if (is_mentioned(function) && !function.is_operator()) return true;
  return may_be_called_unnamed(function) && !is_about_unmentioned_class(function);
}

// `using saturating::operator+;` and `using detail::swap;` add to the functions that may be called unnamed.
bool KeepRules::is_needed_using_declaration(const Declaration& declaration) const {
  if (is_mentioned(declaration) || is_called_by_language(declaration)) return true;
  return std::ranges::any_of(declaration.names, [&](std::string_view name) {
    const bool is_of_library = !is_users(declaration) || outline_.namesakes(name).has_function;
    return is_of_library && outline_.unit().library_has(name);
  });
}

bool KeepRules::may_be_called_unnamed(const Declaration& function) const {
  if (shapes_class(function) || function.is_operator()) return true;
  if (!is_called_by_language(function) && !is_named_by_library(function)) return false;
  // A library finds the user's `swap(Item&, Item&)` by the types of its arguments, and `forward(at::Tensor)` by none.
  const bool is_free_for_host = function.is_host_function() && function.owner.empty();
  return !is_free_for_host || takes_mentioned_type(function);
}

bool KeepRules::takes_mentioned_type(const Declaration& function) const {
  const Syntax& syntax = outline_.syntax();
  for (std::size_t i = function.parameters; i < syntax.after(function.parameters); ++i) {
    if (outline_.namesakes(syntax.text(i)).has_type && mentions_.all.contains(syntax.text(i))) return true;
  }
  return false;
}

bool KeepRules::is_mentioned(const Declaration& declaration) const {
  return std::ranges::any_of(declaration.names, [&](std::string_view name) { return mentions_.all.contains(name); });
}

bool KeepRules::is_mentioned_unevaluated(const Declaration& declaration) const {
  return std::ranges::any_of(declaration.names,
                             [&](std::string_view name) { return mentions_.unevaluated.contains(name); });
}

// A library's template may then use it, as CUB uses an iterator's `value_type`.
bool KeepRules::is_named_by_library(const Declaration& declaration) const {
  return std::ranges::any_of(declaration.names,
                             [&](std::string_view name) { return outline_.unit().library_has(name); });
}

// Whether this is a host function whose declaration would do harm, and whose absence cannot make the compiler choose
// another. A launcher `void add(Tensor)` makes the name of the kernel `add` ambiguous, and a default argument of a type
// that was left out, as in `void run(Options options = {})`, can crash NVRTC.
bool KeepRules::is_harmful_to_declare(const Declaration& function) const {
  if (!function.is_host_function() || function.is_operator() || is_mentioned_unevaluated(function)) return false;
  const Namesakes& namesakes = outline_.namesakes(function.names.front());
  if (namesakes.free > namesakes.free_kernels + namesakes.free_for_host) return false;
  if (namesakes.free_kernels > 0) return true;
  const TokenRange parameters{function.parameters, outline_.syntax().after(function.parameters)};
  return !is_named_by_library(function) && outline_.syntax().has(parameters, "=");
}

// `template <> struct Traits<Shape>` may be chosen wherever the user's code or a library names `Traits`, and
// `auto [a, b] = x` asks `std::tuple_size`. `std::hash` serves only the host's containers.
bool KeepRules::may_be_chosen(const Declaration& specialisation) const {
  if (is_mentioned(specialisation) || specialisation.declares("tuple_size") || specialisation.declares("tuple_element"))
    return true;
  if (specialisation.is_function()) return may_be_called_unnamed(specialisation);
  return is_named_by_library(specialisation) && !specialisation.declares("hash");
}

// If no kept code names `Logger`, then `Traits<Logger>` and `operator<<(Logger&, int)` cannot be chosen for any type
// that device code has. `operator+(Wide, Wide)` can, if a constructor converts to `Wide`.
bool KeepRules::is_about_unmentioned_class(const Declaration& declaration) const {
  return is_about_class(declaration, [&](std::string_view name) { return !mentions_.all.contains(name); });
}

bool KeepRules::is_about_class(const Declaration& declaration,
                               const std::function<bool(std::string_view)>& is_absent) const {
  const Syntax& syntax = outline_.syntax();
  const auto has_one_in = [&](std::size_t open) {
    return std::ranges::any_of(syntax.items(open), [&](TokenRange item) {
      const std::optional<DirectUse> use = direct_use(syntax, item);
      if (!use || !is_absent(use->name) || outline_.unit().library_has(use->name)) return false;
      const Namesakes& namesakes = outline_.namesakes(use->name);
      const bool is_template_parameter = syntax.has({declaration.begin, declaration.specifiers}, use->name);
      if (!namesakes.has_type || !namesakes.are_all_of_classes || is_template_parameter) return false;
      // The right side of `a += {1, 2}` converts to any aggregate.
      const bool may_take_braces = item.begin > open + 1 && syntax.is(open - 1, "=");
      const bool may_convert = !use->takes_no_conversion && (namesakes.may_convert || may_take_braces);
      return declaration.is_specialisation || !may_convert;
    });
  };
  const std::size_t arguments = declaration.name_token + 1;
  if (declaration.is_specialisation && !declaration.is_operator() && syntax.is(arguments, "<") && has_one_in(arguments))
    return true;
  return declaration.is_function() && has_one_in(declaration.parameters);
}

}  // namespace cukiln
