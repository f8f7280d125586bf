// Compiler flags, from the many ways in which people write them for NVRTC and nvcc to the one spelling that is hashed.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "util/file.hpp"

namespace cukiln {

/// Compiler flags in one spelling, with the paths taken out.
struct Options {
  /// As NVRTC takes them, in order.
  std::vector<std::string> flags;
  /// From `-I`, in order.
  std::vector<fs::path> include_dirs = {};
  /// From `-isystem`; they are searched after the others.
  std::vector<fs::path> system_dirs = {};
  /// From `-arch`, `-code` and `-gencode`. They choose the target, and so are no part of `flags`.
  std::vector<std::string> archs = {};
  /// The PTX that nvcc builds beside `archs`: `-arch=sm_80` alone stands for `compute_80` too.
  std::vector<std::string> implied_archs = {};
  /// Each cubin that nvcc would assemble from the PTX of another architecture, such as sm_90 from compute_80.
  std::map<std::string, std::string> cross_assembled = {};
  /// The flags that matter only to a source that tests their macros or has warnings; see host_flags.hpp.
  std::vector<std::string> host_flags = {};
  /// Those of `flags` that cukiln does not know. They stand if NVRTC knows them.
  std::vector<std::string> unlisted = {};
  /// The flags that do nothing to device code, as they were written.
  std::vector<std::string> dropped = {};

  /// All that nvcc would build: `archs`, and then `implied_archs`.
  [[nodiscard]] std::vector<std::string> built_archs() const;
};

/// The start of the flag that includes a file ahead of the source.
inline constexpr std::string_view kPreInclude = "--pre-include=";

/// Whether a flag asks for relocatable code or for link-time optimisation, either of which ends in a link.
bool asks_for_link(std::string_view flag);

/// Whether a flag of `Options` is a `-D`, a `-U`, an `-I` or a pre-include.
bool is_for_preprocessor(std::string_view flag);

/// The macro that a `-D` or `-U` flag of `Options` is about; empty for any other flag.
std::string_view macro_of(std::string_view flag);

/// A `#define` or an `#undef` for each `-D` and `-U` of `flags`, in the same order.
std::string macro_directives(const std::vector<std::string>& flags);

/// The files that `flags` include ahead of the source.
std::vector<std::string> pre_includes(const std::vector<std::string>& flags);

/// An `#include` line for each of those.
std::string pre_include_lines(const std::vector<std::string>& flags);

/// Words from which `parse_options` gives `options.flags` and `options.host_flags` again.
std::vector<std::string> words_for(const Options& options);

/// Throws the `ArgumentError` for an option that neither cukiln nor NVRTC knows.
[[noreturn]] void refuse_unknown_option(std::string_view word);

/// Reads flags as people pass them to NVRTC or nvcc. Those that shape device code are translated, those for the host
/// are dropped, and one that is malformed or cannot be applied is an `ArgumentError` that names it. `defines` come
/// first. With `unknown`, those flags and the unlisted ones are put there instead.
Options parse_options(const std::map<std::string, std::string>& defines, const std::vector<std::string>& words,
                      std::vector<std::string>* unknown = nullptr);

}  // namespace cukiln
