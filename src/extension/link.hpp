// Links the objects of an extension into its library, or finds that in the cache.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "extension/object_cache.hpp"

namespace cukiln {

/// The bytes of the library, with the lines that `files` have now. `read_objects` is called only on a miss, and must
/// give each of `files` its object.
std::string find_or_link(const Tools& tools, const std::vector<FileObject>& files,
                         const std::function<void()>& read_objects);

}  // namespace cukiln
