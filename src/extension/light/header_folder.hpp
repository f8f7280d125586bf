// Writes the light headers for one source into a folder, which the compiler searches ahead of torch's.
#pragma once

#include <cstdint>

#include "extension/light/source_scan.hpp"

namespace cukiln {

/// What compiles a source.
enum class LightCompiler : std::uint8_t { host, host_view, nvcc };

/// Where the files lie that say how the installed release of torch behaves, within the folder.
inline constexpr std::string_view kReleaseFolder = "cukiln/release/";

/// Returns the names of the macros that the headers may define.
WordSet write_light_headers(const Tools& tools, const SourceScan& scan, LightCompiler compiler, const fs::path& folder);

}  // namespace cukiln
