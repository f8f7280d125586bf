// A type or a variable in a namespace hides a global function, and clashes with it only once `using` brings it out.
#include "dialect/free_names.hpp"

#include <algorithm>
#include <cctype>

#include "source/host_folders.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// `Half`, `size_t` or `float2`.
bool is_spelled_as_type(std::string_view name) {
  return std::isupper(static_cast<unsigned char>(name.front())) != 0 || name.ends_with("_t") ||
         matches_any("char* short* int* long* float* double* uchar* ushort* uint* ulong* half* nv_* dim3", name);
}

}  // namespace

FreeNames::FreeNames(const Outline& outline) : outline_(outline) {
  const Syntax& syntax = outline.syntax();
  for (std::size_t i = 0; i < syntax.size(); ++i) {
    if (!syntax.is(i, "using")) continue;
    i = syntax.find(i, syntax.size(), {";", "="});
    if (syntax.is(i, ";")) used_names_.insert(syntax.text(i - 1));
  }
}

bool FreeNames::is_free(std::string_view name) const {
  // The compiler's own functions, such as `__is_class`, are declared nowhere.
  if (is_keyword(name) || name.starts_with("__")) return false;
  // The outline does not have the libraries' declarations.
  if (is_spelled_as_type(name) && outline_.unit().library_has(name)) return false;

  return std::ranges::none_of(outline_.named(name), [&](std::size_t index) {
    const Declaration& namesake = outline_[index];
    if (namesake.is_function() || namesake.is_member() || namesake.kind == Declaration::Kind::using_declaration)
      return false;
    return used_names_.contains(name) || is_found_globally(namesake);
  });
}

bool FreeNames::is_found_globally(const Declaration& declaration) const {
  std::vector<std::string_view> scopes = split(declaration.scope, ":");
  std::erase(scopes, "");
  return scopes.empty() || used_names_.contains(scopes.back());
}

}  // namespace cukiln
