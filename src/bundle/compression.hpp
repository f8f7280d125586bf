// zstd, for the members of a bundle. A zip's own deflate looks back only 32 KB, and so misses most of what the
// instances of a template have in common.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cukiln::bundle {

/// One frame, which refers to `base` for what the two have in common, as `zstd --patch-from` does.
std::string compress(std::string_view bytes, std::string_view base);

/// A damaged frame, or one of more than `limit` bytes, is a `FormatError` about `member`.
std::string decompress(const std::string& member, std::string_view frame, std::string_view base, std::uint64_t limit);

}  // namespace cukiln::bundle
