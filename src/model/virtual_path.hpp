// The compiler sees each folder under a virtual root that names its place in the search, so that no path of the machine
// reaches a key or a binary.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cukiln {

/// The folder of the source.
inline constexpr std::string_view kSourceRoot = "/<source>";

/// The headers in memory.
inline constexpr std::string_view kHeadersRoot = "/<headers>";

/// The files that cukiln itself supplies.
inline constexpr std::string_view kOwnRoot = "/<cukiln>";

/// What is included ahead of each source to learn the signatures of its kernels.
inline constexpr std::string_view kProbePath = "/<cukiln>/probe.cuh";

/// Where the macros of the compiler and of the options are defined.
inline constexpr std::string_view kOptionsPath = "<options>";

/// Among the inputs of a build with line info: where its sources were.
inline constexpr std::string_view kPlacesPath = "/<cukiln>/places";

/// Stands before the paths of the linked program at `index`, counted from 0.
inline std::string link_root(std::size_t index) { return "/<link" + std::to_string(index + 1) + ">"; }

/// The user's include folder at `index`, counted from 0.
inline std::string include_root(std::size_t index) { return "/<include" + std::to_string(index + 1) + ">"; }

/// The toolchain's include folder at `index`, counted from 0.
inline std::string toolchain_root(std::size_t index) { return "/<cuda" + std::to_string(index + 1) + ">"; }

/// The folders of `CPATH` and `CPLUS_INCLUDE_PATH`, merged into one.
inline constexpr std::string_view kCpathRoot = "/<cpath>";

/// The system's include folders, such as /usr/include, merged into one.
inline constexpr std::string_view kSystemRoot = "/<system>";

/// Small files that say what the host compiler's flags do to a source; see source/host_flags.hpp.
inline constexpr std::string_view kFlagsRoot = "/<flags>";

/// A CCCL in the user's folder "/<include1>" is searched late, and as a part of the toolchain, under
/// "/<cuda:include1>".
inline constexpr std::string_view kBorrowedRootStart = "/<cuda:";

inline bool is_toolchain_path(std::string_view path) { return path.starts_with("/<cuda"); }

/// Whether a file is neither NVIDIA's nor cukiln's, and so may have been written with no thought of NVRTC.
inline bool is_source_path(std::string_view path) { return !is_toolchain_path(path) && !path.starts_with(kOwnRoot); }

/// Whether a file belongs to the program, so that a recording carries it and a bundle checks it.
inline bool is_user_path(std::string_view path) { return is_source_path(path) && !path.starts_with(kSystemRoot); }

}  // namespace cukiln
