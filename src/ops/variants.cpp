// Makes the programs of the kernels whose text the build embeds in the library.
#include "ops/variants.hpp"

#include <fmt/format.h>

#include <map>
#include <variant>

#include "util/embedded.hpp"
#include "util/guarded.hpp"
#include "util/text.hpp"

namespace cukiln::ops {
namespace {

// Adds the files that `text` includes, and those that they include. The kernels write each include in one way.
void add_headers(std::string_view text, std::map<std::string, std::string>& headers) {
  constexpr std::string_view kInclude = "#include \"";
  for (const std::string_view line : split(text, "\n")) {
    if (!line.starts_with(kInclude)) continue;
    const std::string name(line.substr(kInclude.size(), line.size() - kInclude.size() - 1));
    const std::string_view header = embedded_file(fmt::format("kernels/{}", name)).value_or("");
    if (headers.emplace(name, header).second) add_headers(header, headers);
  }
}

}  // namespace

const Program& shipped_program(const std::string& file) {
  struct Programs : std::map<std::string, Program> {};
  if (const auto programs = lock_process_wide<Programs>(); programs->contains(file)) return programs->at(file);
  // Making a program may read files, so the lock is not held. If another thread is quicker, its program is kept.
  const std::string text(embedded_file("kernels/" + file).value_or(""));
  ProgramOptions options{.name = std::string(kShippedProgramPrefix) + file};
  add_headers(text, options.headers);
  const Program program(text, options);
  return lock_process_wide<Programs>()->try_emplace(file, program).first->second;
}

std::int64_t constant_of(const Kernel& kernel, const std::string& name, int device) {
  return std::visit([](auto value) { return static_cast<std::int64_t>(value); }, kernel.constants(device).at(name));
}

}  // namespace cukiln::ops
