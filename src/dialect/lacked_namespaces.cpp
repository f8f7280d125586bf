// A directive may stand inside a function, where the outline does not list it, so the tokens are searched.
#include "dialect/lacked_namespaces.hpp"

#include "dialect/host_names.hpp"

namespace cukiln {

std::vector<TokenRange> find_directives_for_lacked_namespaces(const Outline& outline) {
  const Syntax& syntax = outline.syntax();
  std::vector<TokenRange> directives;
  for (std::size_t i = 0; i + 2 < syntax.size(); ++i) {
    if (!syntax.is(i, "using") || !syntax.is(i + 1, "namespace")) continue;
    const std::string_view name = syntax.text(syntax.is(i + 2, "::") ? i + 3 : i + 2);
    if (!is_library_namespace(name) || outline.unit().library_has(name) || outline.has_namespace(name)) continue;
    const std::size_t semicolon = syntax.find(i, syntax.size(), {";"});
    if (semicolon == syntax.size()) break;
    // `pybind11::literals` has only operators.
    if (!syntax.is(semicolon - 1, "literals")) directives.push_back({i, semicolon + 1});
    i = semicolon;
  }
  return directives;
}

}  // namespace cukiln
