// Checks a header for a cache hit, which has no use for its text.
#pragma once

#include <string>

namespace cukiln {

/// The digest of what `read_source` would give, and empty if there is no file. It throws what `read_source` would.
std::string digest_of_source(const std::string& path);

}  // namespace cukiln
