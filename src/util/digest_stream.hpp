// The digest of bytes that are never all in memory.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace cukiln {

/// What `digest` would give for all the pieces that `next_piece` returns before an empty one.
std::string digest_of_stream(const std::function<std::string_view()>& next_piece);

}  // namespace cukiln
