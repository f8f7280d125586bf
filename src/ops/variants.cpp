#include "ops/variants.hpp"

#include "util/embedded.hpp"
#include "util/text.hpp"

namespace cukiln::ops {
namespace {

void add_headers(std::string_view text, std::map<std::string, std::string>& headers) {
  constexpr std::string_view kInclude = "#include \"";
  for (const std::string_view line : split(text, "\n")) {
    if (!line.starts_with(kInclude)) continue;
    const std::string name(line.substr(kInclude.size(), line.size() - kInclude.size() - 1));
    const std::string_view header = embedded_file(name).value_or("");
    if (headers.emplace(name, header).second) add_headers(header, headers);
  }
}

}  // namespace

const Program& shipped_program(const std::string& file) {
  struct Programs : std::map<std::string, Program> {};
  const auto lock = lock_state();
  auto& programs = immortal<Programs>();
  if (const auto found = programs.find(file); found != programs.end()) return found->second;
  const std::string text(embedded_file(file).value_or(""));
  ProgramOptions options{.name = "cukiln/" + file};
  add_headers(text, options.headers);
  return programs.emplace(file, Program(text, options)).first->second;
}

}  // namespace cukiln::ops
