// NVRTC gets the user's flags, but virtual paths in place of theirs, and a few flags of cukiln's that change no
// numerics.
#include "compiler/nvrtc_job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/virtual_path.hpp"
#include "source/host_flags.hpp"
#include "source/options.hpp"
#include "util/digest.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// Paths are replaced by virtual ones, and the unit says whether it is linked.
bool is_passed_as_it_is(const std::string& flag) {
  return !flag.starts_with(kPreInclude) && !flag.starts_with("-I") && !asks_for_link(flag);
}

bool has_flag_starting(const std::vector<std::string>& flags, std::string_view start) {
  return std::ranges::any_of(flags, [&](const std::string& flag) { return flag.starts_with(start); });
}

}  // namespace

NvrtcInput nvrtc_input(const Compilation& compilation, const Unit& unit, std::vector<std::string> include_roots) {
  std::vector<std::string> options{"--gpu-architecture=" + arch_spelling(unit.target),
                                   fmt::format("{}{}", kPreInclude, kPreludePath)};
  for (const std::string& root : include_roots) options.push_back("-I" + root);
  std::ranges::copy_if(unit.key.options, std::back_inserter(options), is_passed_as_it_is);

  // nvcc has `__int128` with no flag.
  if (!has_flag_starting(options, "--device-int128")) options.emplace_back("--device-int128");
  const std::string warnings = warning_flags_file(unit.snapshot.tree().host_flags);
  for (const std::string_view flag : split(warnings, "\n")) {
    if (is_warning_flag_for_nvrtc(flag)) options.emplace_back(flag);
  }
  // The assembler's statistics give each kernel's resources.
  if (unit.target.output == Output::cubin && !has_flag_starting(options, "--ptxas-options=-v"))
    options.emplace_back("--ptxas-options=-v");
  if (unit.target.output == Output::ltoir) options.emplace_back("--dlink-time-opt");
  if (unit.is_relocatable) options.emplace_back("--relocatable-device-code=true");
  if (compilation.compiler().version >= kFirstWithSeed) {
    // NVRTC's own cache would initialise CUDA. The seed fixes the names that anonymous namespaces get.
    options.emplace_back("--no-cache");
    if (!has_flag_starting(options, "--frandom-seed"))
      options.push_back("--frandom-seed=" + digest(encode(unit.key.name, unit.input_prefix)));
  }
  NvrtcInput input{
      .path = unit.snapshot.main_path(), .folders = std::move(include_roots), .options = std::move(options)};
  input.folders.emplace_back(kSourceRoot);
  return input;
}

}  // namespace cukiln
