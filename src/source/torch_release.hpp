// The release of torch that the stand-ins of its headers follow.
//
// Releases differ in a few results, layouts and names. Each difference is a small file under `kFlagsRoot`, which a
// stand-in includes only where the source has a name that leads to it. So the file is an input of just those compiles,
// a recording carries it, and every other kernel is shared between releases.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "source/snapshot.hpp"

namespace cukiln {

/// The option that names a release, up to its value. It is kept among `Options::host_flags`.
inline constexpr std::string_view kTorchReleaseFlag = "--torch-release=";

/// How the names of those files start.
inline constexpr std::string_view kTorchFilePrefix = "torch/";

/// The function that device code calls where it depends on a release that is not known. Nothing defines it.
inline constexpr std::string_view kUnknownTorchRelease = "__cukiln_unknown_torch_release";

/// The flag for `text`, such as "2.11" or "2.11.0+cu130". Throws an `ArgumentError` if that is no release.
std::string torch_release_flag(std::string_view text);

/// The flag for the torch whose headers are in one of `include_dirs`, or else for the first that is installed in one of
/// `package_dirs`. There is no value if there is no torch.
std::optional<std::string> find_torch_release_flag(std::span<const fs::path> include_dirs,
                                                   std::span<const fs::path> package_dirs);

/// The text of the file `name`, which starts with `kTorchFilePrefix`, given `Options::host_flags`.
std::string torch_file(std::span<const std::string> host_flags, std::string_view name);

/// Whether `input` is such a file, and the release is unknown either to `tree` or to the compile that read it. In the
/// first case nothing can disagree with the entry, and in the second its code does not depend on the release.
bool lacks_torch_release(const SourceTree& tree, const Input& input);

}  // namespace cukiln
