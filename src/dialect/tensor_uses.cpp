// CuTe and many sources have a `Tensor` of their own, and must not pay for a trial. Without a qualifier of torch's, the
// name can be torch's only in code that opens one of its namespaces.
#include "dialect/tensor_uses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "dialect/stand_ins.hpp"
#include "dialect/tested_calls.hpp"
#include "model/virtual_path.hpp"
#include "util/embedded.hpp"

namespace cukiln {
namespace {

using Names = std::set<std::string_view>;

bool is_torchs_namespace(const Syntax& code, std::size_t i) {
  return code.is_any(i, {"at", "c10", "torch", "stable", "headeronly"});
}

// `namespace at::native {`, `using namespace at;` or `namespace aten = at;`.
bool opens_torchs_namespace(const Syntax& code, std::size_t keyword) {
  if (!code.is(keyword, "namespace")) return false;
  const std::size_t end = code.find(keyword, code.size(), {";", "{"});
  return is_torchs_namespace(code, code.is(end, ";") ? end - 1 : code.after_attributes(keyword + 1));
}

// `template <class T> operator T()` gives a tensor to any of torch's functions, and never names the class.
bool converts_to_anything(const Outline& outline) {
  const Syntax& syntax = outline.syntax();
  return std::ranges::any_of(outline.named("operator"), [&](std::size_t index) {
    const Declaration& function = outline[index];
    const bool has_own_template_head = syntax.is(function.begin, "template");
    const std::size_t type = function.name_token + (syntax.is(function.name_token + 1, "const") ? 2 : 1);
    return has_own_template_head && syntax.is_name(type) &&
           syntax.has({function.begin, function.specifiers}, syntax.text(type)) &&
           is_user_path(outline.unit().position(function.begin).path);
  });
}

// The compiler has macros with such names, and torch's classes have none that C++ code uses.
bool is_reserved(std::string_view name) { return name.starts_with("__") && !name.ends_with("__"); }

Names member_names(const Syntax& code) {
  // The standard library looks for these.
  Names names = {"begin", "cbegin", "cend", "data", "empty", "end", "rbegin", "rend", "size"};
  for (std::size_t i = 0; i < code.size(); ++i) {
    const bool follows_class = code.is_member(i) || code.is_any(i - 1, {"::", "template"});
    if (follows_class && code.is_name(i) && !is_reserved(code.text(i))) names.insert(code.text(i));
  }
  return names;
}

// The names that a test may call with no qualifier.
Names tested_functions(const Syntax& code) {
  const std::vector<std::string_view> found = find_tested_names(code, nullptr);
  const Names tested(found.begin(), found.end());
  Names names;
  for (std::size_t i = 0; i < code.size(); ++i) {
    const bool is_called = code.is_name(i) && code.is(i + 1, "(") && !code.is(i - 1, "::");
    if (is_called && tested.contains(code.text(i))) names.insert(code.text(i));
  }
  return names;
}

// A macro that applies its argument to each name.
std::string list_macro(std::string_view macro, const Names& names) {
  std::string line = fmt::format("#define {}(_Do)", macro);
  for (const std::string_view name : names) line += fmt::format(" _Do({})", name);
  return line + "\n";
}

}  // namespace

bool may_use_torchs_tensors(const Outline& outline, Tokens tokens) {
  if (!outline.unit().library_has("ArrayRef")) return false;
  const Syntax code(tokens);
  bool has_their_name = false;
  bool opens_torch = false;
  for (std::size_t i = 0; i < code.size(); ++i) {
    opens_torch = opens_torch || opens_torchs_namespace(code, i);
    if (!code.is_any(i, {"Tensor", "ArrayRef"})) continue;
    if (code.is(i - 1, "::") && is_torchs_namespace(code, i - 2)) return true;
    has_their_name = true;
  }
  return opens_torch && (has_their_name || converts_to_anything(outline));
}

std::string complete_tensor_classes(const Outline& outline, Tokens tokens) {
  const Syntax code(tokens);
  Names functions = tested_functions(code);
  std::erase_if(functions, [&](std::string_view name) { return !outline.is_free_for_function(name); });
  constexpr std::string_view kHeader = "cukiln/complete_tensors.h";
  return fmt::format("{}{}#line 1 \"{}/{}\"\n{}", list_macro("__CUKILN_EACH_MEMBER", member_names(code)),
                     list_macro("__CUKILN_EACH_FUNCTION", functions), kStandInRoot, kHeader,
                     embedded_file(fmt::format("src/dialect/headers/{}", kHeader)).value_or(""));
}

}  // namespace cukiln
