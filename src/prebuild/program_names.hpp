// The message for a name that a manifest or a bundle lacks.
#pragma once

#include <fmt/format.h>

#include "util/file.hpp"
#include "util/text.hpp"

namespace cukiln {

inline std::string no_such_text(const fs::path& path, std::string_view kind, const std::string& name,
                                const std::vector<std::string>& names) {
  return fmt::format("{} has no {} `{}`; it has {}", path.native(), kind, name,
                     names.empty() ? "none" : list_text(names));
}

}  // namespace cukiln
