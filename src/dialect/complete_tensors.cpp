// The real classes have hundreds of members, which vary between releases. So they get every name that the code has.
#include "dialect/complete_tensors.hpp"

#include <fmt/format.h>

#include <set>

#include "dialect/stand_ins.hpp"
#include "dialect/tested_calls.hpp"
#include "util/embedded.hpp"

namespace cukiln {
namespace {

using Names = std::set<std::string_view>;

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
