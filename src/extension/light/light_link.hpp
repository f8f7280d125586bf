// What the link of a library with light headers has besides its objects.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "extension/flags.hpp"

namespace cukiln {

/// The archive of all that the light headers declare and do not define. Only a build with Python has one.
fs::path light_runtime();

/// The flags that follow the objects. It writes a file that they name into `dir`.
Words light_link_flags(const fs::path& dir);

/// Throws a `LightHeadersLack`, unless the linker's messages show that torch's headers would not help.
void require_own_link_error(std::string_view messages);

/// Throws a `LightHeadersLack` if the library needs code of torch's headers that it does not have, or if one of the
/// further `inputs` of its link holds such code.
void require_light_throughout(std::string_view library, const std::set<std::string>& inputs,
                              const fs::path& working_dir);

}  // namespace cukiln
