// xxHash is compiled into this file, so the library does not link to it.
#include "util/digest.hpp"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "util/digest_stream.hpp"

namespace cukiln {
namespace {

std::string hex_text(const XXH128_hash_t& hash) { return fmt::format("{:016x}{:016x}", hash.high64, hash.low64); }

}  // namespace

std::string digest(std::string_view bytes) { return hex_text(XXH3_128bits(bytes.data(), bytes.size())); }

std::string digest_of_stream(const std::function<std::string_view()>& next_piece) {
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  for (std::string_view piece = next_piece(); !piece.empty(); piece = next_piece())
    XXH3_128bits_update(&state, piece.data(), piece.size());
  return hex_text(XXH3_128bits_digest(&state));
}

bool is_digest(std::string_view text) {
  return text.size() == kDigestLength && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace cukiln
