// Reads what a host compiler has printed.
#pragma once

#include <string>
#include <string_view>

namespace cukiln {

/// Whether `-fpermissive` has made a warning of something that nvcc refuses too.
bool has_permitted_error(std::string_view log);

/// The first line that reports an error, or else the whole log.
std::string first_error_in(std::string_view log);

}  // namespace cukiln
