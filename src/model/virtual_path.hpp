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

/// Among the inputs of a build with line info: where its sources were.
inline constexpr std::string_view kPlacesPath = "/<cukiln>/places";

/// Stands before the paths of the linked program at `index`, counted from 0.
inline std::string link_root(std::size_t index) { return "/<link" + std::to_string(index + 1) + ">"; }

/// The user's include folder at `index`, counted from 0.
inline std::string include_root(std::size_t index) { return "/<include" + std::to_string(index + 1) + ">"; }

/// The toolchain's include folder at `index`, counted from 0.
inline std::string toolchain_root(std::size_t index) { return "/<cuda" + std::to_string(index + 1) + ">"; }

inline bool is_toolchain_path(std::string_view path) { return path.starts_with("/<cuda"); }

inline bool is_user_path(std::string_view path) { return !is_toolchain_path(path) && !path.starts_with(kOwnRoot); }

}  // namespace cukiln
