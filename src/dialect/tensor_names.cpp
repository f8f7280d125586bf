// A name is looked up in the scopes around its use. Where it may also mean something of the source's own, as it may
// through a base class, it is taken for that, since such code is far more common than a test of a tensor.
#include "dialect/tensor_names.hpp"

#include <algorithm>
#include <optional>

#include "util/text.hpp"

namespace cukiln {
namespace {

using Kind = Declaration::Kind;

bool is_torchs_class(std::string_view name) { return name == "Tensor" || name == "ArrayRef"; }

bool is_inside_torch(const Declaration& declaration) {
  const std::string_view scope = declaration.outermost_scope();
  return scope == "at" || scope == "c10" || scope == "torch";
}

// `int T,`, `class T>`, `using T =`, `using cute::Tensor;` or the enumerator in `{ Tensor,`.
bool may_declare(const Syntax& syntax, std::size_t name) {
  if (syntax.is(name - 1, "::")) return syntax.is(name + 1, ";");
  if (syntax.is_any(name - 1, {"{", ","}) && syntax.is_any(name + 1, {"=", "}"})) return true;
  const bool follows_type = syntax.is_type_keyword(name - 1) || syntax.is_name(name - 1) ||
                            syntax.is_any(name - 1, {"*", "&", ">", ".", "class", "typename", "struct", "using"});
  if (follows_type) return syntax.is_any(name + 1, {",", ")", ";", "=", "[", "(", "{", ">", ":"});
  return syntax.is(name - 1, "{") && syntax.is(name + 1, ",");
}

// Those of the declarations that stand in the innermost scope around `user` that has any.
std::vector<std::size_t> nearest_to(const Declaration& user, std::vector<std::size_t> indices, const Outline& outline) {
  std::erase_if(indices, [&](std::size_t index) { return !user.scope.starts_with(outline[index].scope); });
  std::size_t longest = 0;
  for (const std::size_t index : indices) longest = std::max(longest, outline[index].scope.size());
  std::erase_if(indices, [&](std::size_t index) { return outline[index].scope.size() < longest; });
  return indices;
}

}  // namespace

bool may_be_local_name(const Outline& outline, std::size_t word) {
  const Syntax& syntax = outline.syntax();
  const auto declares = [&](std::size_t i) { return syntax.text(i) == syntax.text(word) && may_declare(syntax, i); };
  for (auto index = outline.declaration_at(word); index; index = outline[*index].parent) {
    const Declaration& around = outline[*index];
    const std::size_t end = around.is_function() ? word + 1 : around.specifiers;
    for (std::size_t i = around.begin; i < end; ++i) {
      if (declares(i)) return true;
      const bool opens_earlier_block = syntax.is(i, "{") && syntax.after(i) <= word;
      // The names of an enum are known after its braces.
      if (opens_earlier_block && !syntax.is(i - 1, "enum") && !syntax.is(i - 2, "enum")) i = syntax.after(i) - 1;
    }
  }
  return false;
}

TensorNames::TensorNames(const Outline& outline) : outline_(outline), syntax_(outline.syntax()) {}

bool TensorNames::take(std::size_t word) {
  const std::string_view name = syntax_.text(word);
  if (syntax_.is(word + 1, ";") && torch_namespaces_.contains(name)) take_torch_namespace(word);
  if (!is_torchs_class(name) && !alias_names_.contains(name)) return false;
  const std::optional<std::size_t> user = outline_.declaration_at(word);
  if (!user || syntax_.is_member(word)) return false;
  if (syntax_.is(word - 1, "::") && (syntax_.is_name(word - 2) || syntax_.is(word - 2, ">")))
    return means_tensor_after_qualifier(word);
  return means_tensor_in(outline_[*user], word) && !may_be_local_name(outline_, word);
}

void TensorNames::add_alias(std::size_t index) {
  aliases_.insert(index);
  alias_names_.insert(outline_[index].names.begin(), outline_[index].names.end());
}

// `using namespace at;` or `namespace aten = at;`.
void TensorNames::take_torch_namespace(std::size_t word) {
  const std::optional<std::size_t> index = outline_.declaration_at(word);
  if (!index) return;
  std::size_t first = word;
  while (syntax_.is(first - 1, "::")) first -= syntax_.is_name(first - 2) ? 2 : 1;
  if (syntax_.is(first - 1, "=") && syntax_.is(first - 3, "namespace"))
    torch_namespaces_.insert(syntax_.text(first - 2));
  if (!syntax_.is(first - 1, "namespace")) return;
  const Declaration& declaration = outline_[*index];
  directives_.insert(&declaration);
  const std::vector<std::string_view> scopes = split(declaration.scope, ":");
  if (declaration.kind == Kind::using_directive && !scopes.empty()) torch_namespaces_.insert(scopes.back());
}

bool TensorNames::means_tensor_after_qualifier(std::size_t word) const {
  const std::string_view qualifier = syntax_.text(word - 2);
  std::vector<std::size_t> namesakes = declarations_of(syntax_.text(word));
  const bool is_dependent = syntax_.is(word - 3, "typename") && may_be_local_name(outline_, word - 2);
  const std::string end_of_scope = "::" + std::string(qualifier) + "::";
  std::erase_if(namesakes, [&](std::size_t index) {
    return is_dependent ? !outline_[index].is_member() : !("::" + outline_[index].scope).ends_with(end_of_scope);
  });
  if (!namesakes.empty()) return are_all_aliases(namesakes);
  return is_torchs_class(syntax_.text(word)) && torch_namespaces_.contains(qualifier);
}

bool TensorNames::means_tensor_in(const Declaration& user, std::size_t word) const {
  const std::string_view name = syntax_.text(word);
  const bool is_enumerator = user.kind == Kind::type && word > user.body;
  if (is_enumerator || (word == user.name_token && user.kind != Kind::using_declaration)) return false;

  const std::vector<std::size_t> namesakes = declarations_of(name);
  const bool is_in_class = user.is_member() || !user.owner.empty();
  const auto is_own_member = [&](std::size_t index) {
    return outline_[index].is_member() && !aliases_.contains(index);
  };
  if (is_in_class && std::ranges::any_of(namesakes, is_own_member)) return false;

  const std::vector<std::size_t> nearest = nearest_to(user, namesakes, outline_);
  if (nearest.empty()) {
    const bool has_arguments = syntax_.is(word + 1, "<");
    // Only one of torch's two classes is a template.
    if (is_torchs_class(name) && sees_torch(user)) return has_arguments == (name == "ArrayRef");
    const auto is_in_reach = [&](std::size_t index) { return is_in_class || !outline_[index].is_member(); };
    return are_all_aliases(namesakes) && std::ranges::any_of(namesakes, is_in_reach);
  }
  const bool is_hidden_by_torchs =
      is_torchs_class(name) && is_inside_torch(user) && outline_[nearest.front()].scope.empty();
  return is_hidden_by_torchs || are_all_aliases(nearest);
}

bool TensorNames::sees_torch(const Declaration& user) const {
  return is_inside_torch(user) || std::ranges::any_of(directives_, [&](const Declaration* directive) {
           return directive->kind == Kind::using_directive ? user.scope.starts_with(directive->scope)
                                                           : directive == &user;
         });
}

std::vector<std::size_t> TensorNames::declarations_of(std::string_view name) const {
  std::vector<std::size_t> namesakes;
  std::ranges::copy_if(outline_.named(name), std::back_inserter(namesakes), [&](std::size_t index) {
    const Declaration& declaration = outline_[index];
    // A source may declare torch's class itself.
    if (declaration.kind == Kind::forward_declaration) return !is_inside_torch(declaration);
    return !declaration.is_constructor();
  });
  return namesakes;
}

bool TensorNames::are_all_aliases(const std::vector<std::size_t>& namesakes) const {
  return std::ranges::all_of(namesakes, [&](std::size_t index) { return aliases_.contains(index); });
}

}  // namespace cukiln
