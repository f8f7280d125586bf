// A demangled declaration is read from its end, since its return type may hold any expression and its name cannot.
#include "extension/instance_names.hpp"

#include <fmt/format.h>

#include "reflect/demangle.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The index of the `(` or `<` that the last character of `text` closes.
std::size_t last_opening(std::string_view text) {
  int depth = 0;
  const std::string_view pair = text.ends_with(')') ? "()" : "<>";
  for (std::size_t i = text.size(); i-- > 0;) {
    if (text[i] == pair[1]) ++depth;
    if (text[i] == pair[0] && --depth == 0) return i;
  }
  return 0;
}

InstanceName split_declaration(std::string_view declaration);

// The demangler writes a function among template arguments with its type, as in `k<&(float twice<float>(float))>`.
std::string with_plain_function_names(std::string name) {
  for (std::size_t at = name.rfind("&("); at != std::string::npos;
       at = at == 0 ? std::string::npos : name.rfind("&(", at - 1)) {
    std::size_t close = at + 1;
    for (int depth = 0; close < name.size(); ++close) {
      if (name[close] == '(') ++depth;
      if (name[close] == ')' && --depth == 0) break;
    }
    name.replace(at + 1, close - at, split_declaration(std::string_view(name).substr(at + 2, close - at - 2)).name);
  }
  return name;
}

InstanceName split_declaration(std::string_view declaration) {
  if (!declaration.ends_with(')')) return {.name = std::string(declaration), .parameters = ""};
  const std::string_view head = declaration.substr(0, last_opening(declaration));
  std::size_t start = head.size();
  while (start > 0 && head[start - 1] != ' ')
    start = head[start - 1] == '>' ? last_opening(head.substr(0, start)) : start - 1;
  return {.name = with_plain_function_names(std::string(head.substr(start))),
          .parameters = std::string(declaration.substr(head.size()))};
}

}  // namespace

InstanceName instance_name(const std::string& symbol) {
  return split_declaration(replace_all(demangle(symbol), "[abi:cxx11]", ""));
}

bool can_be_spelled(std::string_view demangled) {
  const bool is_too_long_to_demangle = demangled.starts_with("_Z");
  const bool is_local = contains(demangled, ")::") || contains(demangled, ") const::");
  // g++ writes `{lambda()#1}` and `{unnamed type#1}`, and clang `$_0`.
  const bool has_no_name = contains(demangled, "#") || contains(demangled, "$_") || contains(demangled, "._");
  return !is_too_long_to_demangle && !is_local && !has_no_name;
}

std::string overload_expression(const InstanceName& instance) {
  if (instance.parameters.empty()) return instance.name;
  return fmt::format("static_cast<void (*){}>(&{})", instance.parameters, instance.name);
}

}  // namespace cukiln
