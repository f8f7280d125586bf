// An instance of a class template defines the friends that have their bodies in it:
//
//   struct Tag { friend constexpr auto flag(Tag); };
//   template <int N> struct Setter { friend constexpr auto flag(Tag) { return N; } };
//
// If the friend is constexpr or deduces its result, any code can test whether that has happened. So host code that
// makes a `Setter<1>` can change a kernel, and the view has no such code. A call of any other friend is merely
// undefined.
#include "dialect/friend_instances.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <unordered_set>

namespace cukiln {
namespace {

// `constexpr int flag(Tag);` or `friend auto flag(Tag);`.
bool awaits_body(const Syntax& syntax, const Declaration& function) {
  if (!function.is_function() || function.has_body() || (function.is_member() && !function.is_friend)) return false;
  if (syntax.is_any(function.end - 2, {"default", "delete"})) return false;
  const bool states_result = syntax.has({syntax.after(function.parameters), function.end}, "-");
  return function.is_constexpr || (syntax.has({function.specifiers, function.name_token}, "auto") && !states_result);
}

// A friend that takes its own class is defined by whichever code has an argument for it.
bool can_show_instance(const Outline& outline, Treatments used, const Declaration& function) {
  if (!function.is_friend || !function.is_function() || !function.has_body() || !function.parent) return false;
  const Declaration& owner = outline[*function.parent];
  if (!owner.is_template || (!function.is_constexpr && !function.has_deduced_result)) return false;
  const Syntax& syntax = outline.syntax();
  if (syntax.has({function.parameters, function.body}, syntax.text(owner.name_token))) return false;

  const auto name_of = [&](const Declaration& named) { return syntax.text_of({named.name_token, named.parameters}); };
  for (std::size_t i = 0; i < outline.size(); ++i) {
    const Declaration& other = outline[i];
    if (awaits_body(syntax, other) && used[i] != Treatment::drop && name_of(other) == name_of(function)) return true;
  }
  return false;
}

// The first dropped token that names the class, or a template or an alias that leads to it.
std::optional<std::size_t> dropped_use_of(const Outline& outline, const Declaration& type, const TokenEdits& edits) {
  std::unordered_set<std::string_view> names(type.names.begin(), type.names.end());
  for (std::size_t count = 0; count < names.size();) {
    count = names.size();
    for (std::size_t i = 0; i < outline.tokens().size(); ++i) {
      if (!names.contains(outline.syntax().text(i))) continue;
      const std::optional<std::size_t> index = outline.declaration_at(i);
      if (!index) continue;
      const Declaration& user = outline[*index];
      if (user.kind == Declaration::Kind::explicit_instantiation && edits.is_dropped[i]) return i;
      const bool waits_for_use = (user.is_template && !user.is_specialisation) || user.kind == Declaration::Kind::alias;
      if (!waits_for_use && edits.is_dropped[i] && i != user.name_token) return i;
      if (!waits_for_use && !user.is_template) continue;
      names.insert(user.names.begin(), user.names.end());
      if (user.parent) names.insert(outline.syntax().text(outline[*user.parent].name_token));
    }
  }
  return std::nullopt;
}

}  // namespace

void refuse_friends_of_dropped_instances(const Outline& outline, Treatments used, TokenEdits& edits) {
  for (std::size_t i = 0; i < outline.size(); ++i) {
    const Declaration& function = outline[i];
    if (!can_show_instance(outline, used, function)) continue;
    const std::optional<std::size_t> use = dropped_use_of(outline, outline[function.parent.value_or(0)], edits);
    if (!use) continue;
    edits.insert(*use, fmt::format(R"(static_assert(false, "device code can see whether this host code defines the )"
                                   R"(friend function {}; use compiler=\"nvcc\"");)",
                                   function.names.front()));
  }
}

}  // namespace cukiln
