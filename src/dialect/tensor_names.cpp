// A name is looked up in the scopes around its use. Using-directives and base classes are not followed.
#include "dialect/tensor_names.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "util/text.hpp"

namespace cukiln {
namespace {

using Kind = Declaration::Kind;

constexpr auto kTorchNamespaces = std::to_array<std::string_view>({"at", "c10", "torch", "stable"});

bool is_torchs_class(std::string_view name) { return name == "Tensor" || name == "ArrayRef"; }

}  // namespace

TensorNames::TensorNames(const Outline& outline) : outline_(outline), syntax_(outline.syntax()) {}

bool TensorNames::take(std::size_t word) {
  const std::string_view name = syntax_.text(word);
  if (has(kTorchNamespaces, name) && syntax_.is_any(word - 1, {"namespace", "::", "="}) && syntax_.is(word + 1, ";"))
    uses_torch_namespace_ = true;
  if (!is_torchs_class(name) && !alias_names_.contains(name)) return false;
  const std::optional<std::size_t> user = outline_.declaration_at(word);
  if (!user || syntax_.is_member(word)) return false;
  // torch's `Tensor` is no template.
  if (name == "Tensor" && syntax_.is(word + 1, "<") && !alias_names_.contains(name)) return false;
  if (syntax_.is(word - 1, "::")) return means_tensor_after(syntax_.text(word - 2), name);
  note_local_type(outline_[*user], word);
  return word >= local_until_[name] && means_tensor_in(outline_[*user], word);
}

void TensorNames::add_alias(std::size_t index) {
  aliases_.insert(index);
  alias_names_.insert(outline_[index].names.begin(), outline_[index].names.end());
}

// `template <class Tensor>`, or `using Tensor = float;` in a function.
void TensorNames::note_local_type(const Declaration& declaration, std::size_t word) {
  const bool is_parameter =
      syntax_.is_any(word - 1, {"class", "typename"}) && syntax_.is_any(word + 1, {",", ">", "="});
  const bool is_alias = declaration.is_function() && syntax_.is(word - 1, "using") && syntax_.is(word + 1, "=");
  std::size_t& end = local_until_[syntax_.text(word)];
  if (is_parameter || is_alias) end = std::max(end, declaration.end);
}

// The classes of a template's specialisations all have one scope.
bool TensorNames::means_tensor_after(std::string_view qualifier, std::string_view name) const {
  if (has(kTorchNamespaces, qualifier)) return true;
  const std::string end_of_scope = "::" + std::string(qualifier) + "::";
  bool is_own = false;
  for (const std::size_t index : outline_.named(name)) {
    if (!declares_type(index) || !("::" + outline_[index].scope).ends_with(end_of_scope)) continue;
    if (aliases_.contains(index)) return true;
    is_own = true;
  }
  return !is_own && (alias_names_.contains(name) || (uses_torch_namespace_ && !has_own_type(name)));
}

bool TensorNames::means_tensor_in(const Declaration& user, std::size_t word) const {
  const std::string_view name = syntax_.text(word);
  if (word == user.name_token && user.kind != Kind::using_declaration) return false;
  const bool is_inside_torch = is_torchs_class(name) && has(kTorchNamespaces, user.outermost_scope());
  if (const std::optional<std::size_t> type = nearest_type(name, user.scope))
    return aliases_.contains(*type) || (is_inside_torch && outline_[*type].scope.empty());
  if (!has_own_type(name)) return true;
  // No variable can have an incomplete class as its type, so `Tensor t = make_tensor(...)` is CuTe's or is an error.
  const std::size_t next = syntax_.is(word + 1, "const") ? word + 2 : word + 1;
  if (user.is_function() && word > user.body && syntax_.is_name(next) && !syntax_.is(next + 1, ";")) return false;
  return is_inside_torch || uses_torch_namespace_ || alias_names_.contains(name);
}

bool TensorNames::declares_type(std::size_t index) const {
  const Declaration& declaration = outline_[index];
  // A source may declare torch's class itself.
  if (declaration.kind == Kind::forward_declaration) return !has(kTorchNamespaces, declaration.outermost_scope());
  return declaration.kind == Kind::type || declaration.kind == Kind::alias ||
         declaration.kind == Kind::using_declaration;
}

bool TensorNames::has_own_type(std::string_view name) const {
  return std::ranges::any_of(outline_.named(name),
                             [&](std::size_t index) { return declares_type(index) && !aliases_.contains(index); });
}

std::optional<std::size_t> TensorNames::nearest_type(std::string_view name, std::string_view scope) const {
  std::optional<std::size_t> nearest;
  for (const std::size_t index : outline_.named(name)) {
    const std::string& its_scope = outline_[index].scope;
    if (!declares_type(index) || !scope.starts_with(its_scope)) continue;
    if (!nearest || its_scope.size() > outline_[*nearest].scope.size()) nearest = index;
  }
  return nearest;
}

}  // namespace cukiln
