// The files are read once, so neither a change of the working directory nor their removal matters later.
#include "bundle/trust.hpp"

#include <algorithm>
#include <set>

#include "util/guarded.hpp"

namespace cukiln {
namespace {

struct TrustedKeys : std::set<PublicKey> {};

}  // namespace

void trust_only(std::span<const fs::path> key_files) {
  if (requires_signatures()) return;
  TrustedKeys keys;
  for (const fs::path& file : key_files) std::ranges::move(read_public_keys(file), std::inserter(keys, keys.end()));
  const auto trusted = lock_process_wide<TrustedKeys>();
  if (trusted->empty()) *trusted = std::move(keys);
}

bool has_trusted_key(const std::vector<PublicKey>& signers) {
  const auto trusted = lock_process_wide<TrustedKeys>();
  return std::ranges::any_of(signers, [&](const PublicKey& key) { return trusted->contains(key); });
}

bool requires_signatures() { return !lock_process_wide<TrustedKeys>()->empty(); }

}  // namespace cukiln
