// Signing a bundle, and finding out who has signed one.
//
// A signature is over the bundle's root: the SHA-256 of bundle.json and of a list of all members. bundle.json leads by
// SHA-256 to every other member, so checking a signature reads none of them. Each signer adds one member, which is
// named after the public key and is no part of the root.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bundle/file.hpp"
#include "bundle/keys.hpp"

namespace cukiln::bundle {

bool is_signature_member(std::string_view name);

/// The keys that have signed `file`, sorted. `root_hash` is the SHA-256 of its bundle.json as the caller has read it. A
/// signature that does not hold is a `FormatError`.
std::vector<PublicKey> signers_of(const BundleFile& file, const std::string& root_hash);

/// The bytes of `file` with one more signature.
std::string with_signature(const BundleFile& file, const std::string& root_hash, const PrivateKey& key);

}  // namespace cukiln::bundle
