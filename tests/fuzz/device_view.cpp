// Any text has a device view, and errors on all of its lines leave one. Rendering keeps the number of lines, so
// that the compiler's messages name the right ones.
#include "dialect/device_view.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <set>
#include <vector>

namespace {

std::string shown_path(const std::string& /*path*/) { return "k.cu"; }

void check_text(const cukiln::DeviceView& view, const cukiln::Preprocessed& unit) {
  const std::string unedited = unit.render(cukiln::TokenEdits(unit.tokens().size()), shown_path);
  if (std::ranges::count(view.render(shown_path), '\n') != std::ranges::count(unedited, '\n')) std::abort();
  static_cast<void>(view.user_code());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const cukiln::Preprocessed unit(std::string(reinterpret_cast<const char*>(data), size));
  std::set<cukiln::Position> lines;
  for (std::size_t i = 0; i < unit.tokens().size(); ++i) lines.insert(unit.position(i));

  // The size picks the options, which leaves the input a plain file.
  const auto default_space = size % 4 == 0 ? cukiln::DefaultSpace::device : cukiln::DefaultSpace::host;
  const auto linkage = size % 3 == 0 ? cukiln::Linkage::relocatable : cukiln::Linkage::whole_program;
  cukiln::DeviceView view(unit, {.source_path = "/<source>/k.cu", .default_space = default_space, .linkage = linkage});
  check_text(view, unit);
  std::vector<cukiln::Fault> faults;
  for (const cukiln::Position& line : lines) {
    static_cast<void>(view.is_host_declaration(line));
    const bool is_lacking = line.line % 2 == 0;
    faults.push_back(
        {.kind = is_lacking ? cukiln::Fault::Kind::lacking_in_library : cukiln::Fault::Kind::other, .position = line});
  }
  // Each recovery reduces some declaration, so this ends.
  while (view.recover(faults)) check_text(view, unit);
  return 0;
}
