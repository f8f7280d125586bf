// The keys of `CUKILN_TRUST`. A process that has been given some keeps them for life.
#pragma once

#include <span>
#include <vector>

#include "bundle/keys.hpp"

namespace cukiln {

/// From now on, only bundles that a key in one of these files has signed may be used. Only the first call counts. A
/// file that holds no key is an `ArgumentError`.
void trust_only(std::span<const fs::path> key_files);

/// Whether a bundle with these signers may be used, provided that there are trusted keys.
bool has_trusted_key(const std::vector<PublicKey>& signers);

/// Whether there are trusted keys, and so nothing that is unsigned may be used.
bool requires_signatures();

}  // namespace cukiln
