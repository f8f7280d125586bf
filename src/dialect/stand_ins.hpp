// The stand-in headers, which cukiln supplies to a file that was written for nvcc in place of those that NVRTC lacks or
// cannot compile: torch's, the standard library's, and those of libraries for the host.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "source/snapshot.hpp"

namespace cukiln {

/// Searched after the user's folders and before the toolchain's.
inline constexpr std::string_view kStandInRoot = "/<cukiln>/include";

/// The text for `#include <name>`: a file of src/dialect/headers, a line that includes one, or a blank line for a
/// header that only host code can use. There is no value for a name that has no stand-in.
std::optional<std::string> stand_in(std::string_view name);

/// The file that the compiler gets for a virtual path: a stand-in under `kStandInRoot`, and otherwise the snapshot's.
Pinned read_with_stand_ins(Snapshot& snapshot, const std::string& path, std::span<const fs::path> toolchain_dirs);

/// Whether the stand-in of `name` takes what it needs from the real header, where that is installed.
bool may_use_real_header(std::string_view name);

/// Whether the real header `name` may define this macro, which its stand-in does not.
bool may_define(std::string_view name, std::string_view macro);

/// The global functions that the real header `name` may declare and that host_functions.hpp does not know, as patterns
/// for `matches_any`. Empty if there are none.
std::string_view unlisted_functions_of(std::string_view name);

/// A gate is a macro that switches on a costly part of a stand-in; see headers/cukiln/nvcc.h. Returns the gates in the
/// stand-in `text` that one of `words` opens, or a word that `##` makes by adding to one of `pieces`.
std::set<std::string_view> open_gates(std::string_view text, const std::set<std::string, std::less<>>& words,
                                      std::span<const std::string_view> pieces = {});

}  // namespace cukiln
