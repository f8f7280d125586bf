// Turns an outline and a selection of its declarations into edits, from which `Preprocessed::render` gives the text.
// nvrtc_edits.hpp adds what only NVRTC needs.
#pragma once

#include <string>
#include <string_view>

#include "dialect/outline.hpp"
#include "dialect/reachability.hpp"

namespace cukiln {

/// The declaration of each host function and host variable that stays is deprecated with this text, so that the
/// compiler names each line that uses one.
inline constexpr std::string_view kHostMark = "__cukiln_host";

/// The edits that leave only `selection`.
TokenEdits edits_for(const Outline& outline, const Selection& selection);

/// The user's tokens that `edits` leave, on one line, with the attributes spelled as in source. It is for scanning and
/// comparing, and does not compile.
std::string user_code(const Outline& outline, const TokenEdits& edits);

}  // namespace cukiln
