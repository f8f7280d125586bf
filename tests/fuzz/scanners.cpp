// The scanners of source take any text, and each header that they find is spelled in it.
#include <cstdint>
#include <cstdlib>

#include "source/declarations.hpp"
#include "source/includes.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  for (const cukiln::Include& include : cukiln::scan_includes(text)) {
    if (text.find(include.name) == std::string_view::npos) std::abort();
  }
  const std::vector<cukiln::Token> tokens = cukiln::lex(text);
  cukiln::scan_kernels(tokens);
  cukiln::scan_variables(tokens);
  cukiln::scan_members(tokens);
  return 0;
}
