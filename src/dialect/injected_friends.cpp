// Three things must come together, and ordinary code has at most the last.
//
//   1. A class template defines a friend that takes no object of that template, so a call makes no instance of it.
//   2. That function is also declared without a body, where a kernel may find it, and nothing else defines it.
//   3. Dropped code names the template, or something whose use may make an instance of it.
#include "dialect/injected_friends.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <unordered_set>

namespace cukiln {
namespace {

using Kind = Declaration::Kind;
using Names = std::unordered_set<std::string_view>;

class FriendCheck {
 public:
  FriendCheck(const Outline& outline, Treatments used, TokenEdits& edits)
      : outline_(outline), syntax_(outline.syntax()), used_(used), edits_(edits) {}

  void check(const Declaration& definition) {
    if (!is_injected(definition)) return;
    for (const std::size_t index : outline_.named(definition.names.front())) {
      if (!is_used(index) || !waits_for(outline_[index], definition)) continue;
      if (const std::optional<std::size_t> token = dropped_use_of(names_that_instantiate(definition)))
        refuse(index, *token);
      return;
    }
  }

 private:
  // The compiler must see the body of such a function to evaluate it or to give its type.
  [[nodiscard]] bool is_injected(const Declaration& function) const {
    if (!function.is_function() || !function.is_friend || !function.has_body() || !function.parent) return false;
    if (!outline_[*function.parent].is_template || !(function.is_constexpr || function.has_deduced_result))
      return false;
    return std::ranges::none_of(syntax_.items(function.parameters),
                                [&](TokenRange parameter) { return is_of_own_class(parameter, function); });
  }

  // `const Vec&` or `Vec<T>` inside `template <class T> struct Vec`, but not `Vec<N - 1>` or `Tag<Vec>`.
  [[nodiscard]] bool is_of_own_class(TokenRange parameter, const Declaration& function) const {
    const Declaration& owner = outline_[function.parent.value_or(0)];
    const std::size_t name = syntax_.is(parameter.begin, "const") ? parameter.begin + 1 : parameter.begin;
    if (!owner.declares(syntax_.text(name))) return false;
    const std::size_t end = syntax_.find(name, parameter.end, {"::"});
    if (end < parameter.end) return false;
    return !syntax_.is(name + 1, "<") || std::ranges::all_of(syntax_.items(name + 1), [&](TokenRange argument) {
      const bool is_one_name = argument.end == argument.begin + 1 || syntax_.is(argument.begin + 1, ".");
      return is_one_name && syntax_.has({owner.begin, owner.specifiers}, syntax_.text(argument.begin));
    });
  }

  [[nodiscard]] bool is_used(std::size_t index) const {
    const std::optional<std::size_t> parent = outline_[index].parent;
    return used_[index] != Treatment::drop && (!parent || is_used(*parent));
  }

  [[nodiscard]] bool waits_for(const Declaration& declaration, const Declaration& definition) const {
    if (!may_be_same_function(declaration, definition) || declaration.has_body()) return false;
    if (!(declaration.is_constexpr || declaration.has_deduced_result || syntax_.has(declaration.head(), "auto")))
      return false;
    return std::ranges::none_of(outline_.named(declaration.names.front()), [&](std::size_t index) {
      const Declaration& other = outline_[index];
      return may_be_same_function(declaration, other) && other.has_body() && !is_injected(other) &&
             parameter_types(other) == parameter_types(declaration);
    });
  }

  // The sign of an operator counts as a part of the name. So do the arguments of `friend T get<>(Vec)`, which only
  // refers to a template.
  [[nodiscard]] bool may_be_same_function(const Declaration& one, const Declaration& other) const {
    const auto is_free = [](const Declaration& function) {
      return function.is_function() && (function.is_friend || !function.is_member());
    };
    const auto name_of = [&](const Declaration& function) {
      return replace_all(syntax_.text_of({function.name_token, function.parameters}), " ", "");
    };
    return is_free(one) && is_free(other) && name_of(one) == name_of(other) &&
           syntax_.items(one.parameters).size() == syntax_.items(other.parameters).size();
  }

  // Two declarations of one template may give its parameters different names, so names that are not declared as types
  // are left out.
  [[nodiscard]] std::vector<std::string_view> parameter_types(const Declaration& function) const {
    std::vector<std::string_view> words;
    for (const TokenRange parameter : syntax_.items(function.parameters)) {
      const TokenRange type = syntax_.type_of_parameter(parameter);
      for (std::size_t i = type.begin; i < type.end; ++i) {
        if (!syntax_.is_name(i) || outline_.namesakes(syntax_.text(i)).has_type) words.push_back(syntax_.text(i));
      }
    }
    return words;
  }

  // Those of the templates around the friend, and of every template and alias that has one of these names.
  [[nodiscard]] Names names_that_instantiate(const Declaration& definition) const {
    Names names;
    for (std::optional<std::size_t> outer = definition.parent; outer; outer = outline_[*outer].parent)
      names.insert(outline_[*outer].names.begin(), outline_[*outer].names.end());
    for (std::size_t count_before = 0; count_before != names.size();) {
      count_before = names.size();
      for (std::size_t i = 0; i < syntax_.size(); ++i) {
        if (!names.contains(syntax_.text(i))) continue;
        for (auto user = outline_.declaration_at(i); user && waits_for_use(*user); user = outline_[*user].parent)
          names.insert(outline_[*user].names.begin(), outline_[*user].names.end());
      }
    }
    return names;
  }

  // Such a declaration makes no instance until other code uses it.
  [[nodiscard]] bool waits_for_use(std::size_t index) const {
    const Declaration& declaration = outline_[index];
    const bool is_instantiation = declaration.kind == Kind::explicit_instantiation;
    return !is_instantiation && (declaration.is_template || declaration.kind == Kind::alias);
  }

  [[nodiscard]] std::optional<std::size_t> dropped_use_of(const Names& names) const {
    for (std::size_t i = 0; i < syntax_.size(); ++i) {
      if (!edits_.is_dropped[i] || !names.contains(syntax_.text(i))) continue;
      const std::optional<std::size_t> user = outline_.declaration_at(i);
      if (user && (!waits_for_use(*user) || outline_[*user].is_specialisation)) return i;
    }
    return std::nullopt;
  }

  // The assertion stands outside every class, where it waits for no instance.
  void refuse(std::size_t declaration, std::size_t host_token) {
    std::size_t outermost = declaration;
    while (const std::optional<std::size_t> parent = outline_[outermost].parent) outermost = *parent;
    const Position& host_line = outline_.unit().position(host_token);
    const std::string message = fmt::format(
        "device code uses the friend function '{}', which the host code on line {} of {} may define by making an "
        "instance of a template; NVRTC does not see host code, and compiler='nvcc' does",
        outline_[declaration].names.front(), host_line.line, host_line.path.substr(host_line.path.rfind('/') + 1));
    edits_.insert(outline_[outermost].begin, fmt::format("static_assert(false, {:?});", message));
  }

  const Outline& outline_;
  const Syntax& syntax_;
  Treatments used_;
  TokenEdits& edits_;
};

}  // namespace

void refuse_friends_that_host_code_defines(const Outline& outline, Treatments used, TokenEdits& edits) {
  FriendCheck check(outline, used, edits);
  for (std::size_t i = 0; i < outline.size(); ++i) check.check(outline[i]);
}

}  // namespace cukiln
