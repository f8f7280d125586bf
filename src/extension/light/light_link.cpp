// The light headers define other functions under torch's names, so none of those may meet a real one.
#include "extension/light/light_link.hpp"

#include <fmt/format.h>

#include <array>

#include "extension/elf.hpp"
#include "extension/light/light_source.hpp"
#include "model/limits.hpp"
#include "reflect/demangle.hpp"
#include "source/lexer.hpp"
#include "util/child.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

constexpr auto kNamespaces = std::to_array<std::string_view>({"at", "c10", "caffe2", "torch", "pybind11", "cukiln"});

// The starts of the symbols of functions, of their static variables and of classes' tables, up to the namespace.
constexpr auto kSymbolStarts =
    std::to_array<std::string_view>({"_ZN", "_ZN[KRO]", "_ZNK[RO]", "_ZZN", "_ZZNK", "_ZGVZN", "_ZGVZNK", "_ZT[ISV]N"});

bool names_torch(const std::string& declaration) {
  const std::vector<Token> tokens = lex(declaration);
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    if (tokens[i].is("::") && has(kNamespaces, tokens[i - 1].text)) return true;
  }
  return false;
}

}  // namespace

fs::path light_runtime() { return helper_path("light_runtime.a"); }

Words light_link_flags(const fs::path& dir) {
  std::string hidden;
  for (const std::string_view space : kNamespaces) {
    for (const std::string_view start : kSymbolStarts) hidden += fmt::format("{}{}{}*;\n", start, space.size(), space);
  }
  write_file(dir / "hidden.map", fmt::format("{{ local:\n{}}};\n", hidden), dir);
  // Most references to torch's libraries are weak, which alone would not keep them among those that are loaded.
  return {light_runtime(), "-Xlinker", "--version-script=" + (dir / "hidden.map").native(), "-Wl,--no-as-needed"};
}

void require_own_link_error(std::string_view messages) {
  if (contains(messages, "cannot find -l")) return;
  throw LightHeadersLack(
      fmt::format("it does not link with the light headers: {}", messages.substr(0, messages.find('\n'))));
}

void require_light_throughout(std::string_view library, const std::set<std::string>& inputs,
                              const fs::path& working_dir) {
  constexpr std::string_view kUnbound = "cukiln::light::record_of(cukiln::light::Bound<";
  for (const ElfSymbol& symbol : read_symbols(library, SymbolTable::dynamic)) {
    if (symbol.is_defined || symbol.is_weak) continue;
    const std::string name = demangle(std::string(symbol.name));
    if (name.starts_with(kUnbound)) {
      const std::string_view type =
          trim(std::string_view(name).substr(kUnbound.size(), name.rfind('>') - kUnbound.size()));
      throw LightHeadersLack(fmt::format("it passes a {} to or from Python, and does not bind that type", type));
    }
    if (names_torch(name)) throw LightHeadersLack(fmt::format("it uses {}, which none of its files defines", name));
  }
  for (const std::string& path : inputs) {
    const bool is_copied_in = (path.ends_with(".o") || path.ends_with(".a")) && path != light_runtime();
    if (is_copied_in && contains(read_file(working_dir / path, limits::kEntryBytes).value_or(""), "_ZN3c10"))
      throw LightHeadersLack(fmt::format("it is linked with {}, which was built with torch's headers", path));
  }
}

}  // namespace cukiln
