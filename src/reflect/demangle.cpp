// Uses the C++ library's demangler, since device code is mangled by the same ABI as the host's.
#include "reflect/demangle.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "source/renamed_math.hpp"
#include "util/text.hpp"

namespace cukiln {

std::string demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  if (!text) return symbol;
  std::string name = without_renaming(replace_all(text.get(), "(anonymous namespace)::", ""));
  for (std::size_t at = 0; (at = name.find("_INTERNAL_")) != std::string::npos;) {
    const std::size_t end = name.find("::", at);
    if (end == std::string::npos) break;
    name.erase(at, end + 2 - at);
  }
  return name;
}

// The ABI gives such a namespace this name, which is reserved.
bool is_in_anonymous_namespace(std::string_view symbol) { return contains(symbol, "_GLOBAL__N"); }

bool is_template_instance(const std::string& symbol) {
  const std::string declaration = demangle(symbol);
  return declaration.starts_with("_Z") || declaration.find('<') < declaration.find('(');
}

std::vector<std::string> split_types(std::string_view list) {
  std::vector<std::string> types;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= list.size(); ++i) {
    if (i == list.size() || (list[i] == ',' && depth == 0)) {
      if (const std::string_view type = trim(list.substr(start, i - start)); !type.empty()) types.emplace_back(type);
      start = i + 1;
    } else if (contains("<([{", list.substr(i, 1))) {
      ++depth;
    } else if (contains(">)]}", list.substr(i, 1))) {
      --depth;
    }
  }
  return types;
}

}  // namespace cukiln
