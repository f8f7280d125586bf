// The stand-ins for the headers of CUB and Thrust, which are parts of NVIDIA's CCCL.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cukiln {

/// The text for `#include <name>`. There is no value for a name that is neither CUB's nor Thrust's.
std::optional<std::string> cccl_stand_in(std::string_view name);

}  // namespace cukiln
