// The [[extension]] tables for a build file that builds torch extensions.
#pragma once

#include <string>

#include "import/build_description.hpp"

namespace cukiln {

/// A table for each extension among the steps of `build`, with paths relative to `manifest_dir`. It adds to the notes
/// of `build` what it had to leave out.
std::string extension_tables(BuildDescription& build, const fs::path& manifest_dir);

}  // namespace cukiln
