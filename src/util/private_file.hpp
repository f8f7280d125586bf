// Files that only this user can have written, in a folder that others may write to. file.cpp has the code.
#pragma once

#include "util/file.hpp"

namespace cukiln {

/// `read_file`, to which a file is absent unless this user owns it and no other may write to it.
std::optional<std::string> read_private_file(const fs::path& path, std::uint64_t limit);

/// `write_file` for a file that no other user may open.
void write_private_file(const fs::path& path, std::string_view bytes, const fs::path& scratch_dir);

}  // namespace cukiln
