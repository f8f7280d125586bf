// Reading a cukiln.toml, whose keys docs/formats.md describes.
#pragma once

#include <cstdint>
#include <string_view>

#include "manifest/plan.hpp"

namespace cukiln {

/// The latest version of the manifest format, which a manifest without `version` is taken to have.
inline constexpr std::int64_t kManifestVersion = 2;

/// The version that has no [[extension]].
inline constexpr std::int64_t kOldestManifestVersion = 1;

/// Reads the text of the cukiln.toml at `path`.
Plan parse_manifest(std::string_view text, const fs::path& path);

}  // namespace cukiln
