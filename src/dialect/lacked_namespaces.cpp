// A directive may stand inside a function, where the outline does not list it, so the tokens are searched.
#include "dialect/lacked_namespaces.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "dialect/host_names.hpp"
#include "source/host_folders.hpp"

namespace cukiln {
namespace {

// The `a` of `a::b` and `::a::b`.
std::string_view outermost_name(const Syntax& syntax, std::size_t i) {
  return syntax.text(syntax.is(i, "::") ? i + 1 : i);
}

bool is_header_of_namespace(std::string_view header, std::string_view name) {
  const std::string_view folder = header.substr(0, header.find('/'));
  return matches_any("fmt spdlog nlohmann pybind11 nanobind", name) ? folder == name
                                                                    : name == "cv" && folder == "opencv2";
}

}  // namespace

std::vector<TokenRange> find_directives_for_lacked_namespaces(const Outline& outline) {
  const Syntax& syntax = outline.syntax();
  std::set<std::string_view> aliases;
  const auto is_lacked = [&](std::string_view name) {
    return aliases.contains(name) ||
           (is_library_namespace(name) && !outline.unit().library_has(name) && !outline.has_namespace(name));
  };
  std::vector<TokenRange> directives;
  for (std::size_t i = 0; i < syntax.size(); ++i) {
    if (!syntax.is(i, "namespace")) continue;
    if (syntax.is(i + 2, "=") && is_lacked(outermost_name(syntax, i + 3))) aliases.insert(syntax.text(i + 1));
    if (!syntax.is(i - 1, "using") || !is_lacked(outermost_name(syntax, i + 1))) continue;
    const std::size_t semicolon = syntax.find(i, syntax.size(), {";"});
    if (semicolon == syntax.size()) break;
    // `pybind11::literals` has only operators.
    if (!syntax.is(semicolon - 1, "literals")) directives.push_back({i - 1, semicolon + 1});
    i = semicolon;
  }
  return directives;
}

LackedNamespaces::LackedNamespaces(const Outline& outline, std::span<const std::string> headers) {
  const Syntax& syntax = outline.syntax();
  const std::vector<TokenRange> directives = find_directives_for_lacked_namespaces(outline);
  if (!directives.empty()) openings_.emplace(kLackedNamespace, syntax.text(directives.front().begin).data());
  // The source may also add to the namespace, as in `namespace cv { ... }`.
  for (std::size_t i = 0; i < syntax.size(); ++i) {
    if (!syntax.is(i, "namespace") || syntax.is(i - 1, "using") || !syntax.is_any(i + 2, {"{", "::"})) continue;
    const std::string_view name = syntax.text(i + 1);
    const auto brings_it = [&](const std::string& header) { return is_header_of_namespace(header, name); };
    if (std::ranges::any_of(headers, brings_it)) openings_.emplace(name, name.data());
  }
}

std::vector<std::string_view> LackedNamespaces::opened_before(const Token& token) const {
  std::vector<std::string_view> names;
  for (const auto& [name, place] : openings_) {
    if (std::less()(place, token.text.data())) names.push_back(name);
  }
  return names;
}

}  // namespace cukiln
