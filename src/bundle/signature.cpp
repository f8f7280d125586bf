// Signed bundles depend on every byte of the message that is made here, which docs/formats.md describes too.
#include "bundle/signature.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cukiln/error.hpp>

#include "bundle/format.hpp"
#include "model/limits.hpp"

namespace cukiln::bundle {
namespace {

constexpr std::string_view kFolder = "signatures/";

// Each signature is checked, so there must be an end to them.
constexpr std::size_t kMostSignatures = 64;

std::string signature_member(const PublicKey& key) {
  const std::vector<unsigned char> bytes(key.bytes.begin(), key.bytes.end());
  return fmt::format("{}{:02x}.sig", kFolder, fmt::join(bytes, ""));
}

PublicKey key_of_member(const std::string& name) {
  PublicKey key;
  for (std::size_t at = kFolder.size(); key.bytes.size() < PublicKey::kBytes && at + 2 <= name.size(); at += 2) {
    unsigned char byte = 0;
    std::from_chars(&name[at], &name[at + 2], byte, 16);
    key.bytes.push_back(static_cast<char>(byte));
  }
  if (key.bytes.size() != PublicKey::kBytes || signature_member(key) != name)
    throw FormatError(fmt::format("its member {} is not named after a key", name));
  return key;
}

// The sizes and CRCs let a changed member be seen at once. They are no proof, which the SHA-256 gives as it is read.
std::string message_to_sign(std::vector<ZipMember> members, const std::string& root_hash) {
  std::erase_if(members, [](const ZipMember& member) { return is_signature_member(member.name); });
  std::ranges::sort(members, {}, &ZipMember::name);
  std::string listing = root_hash + "\n";
  for (const auto& [name, size, crc] : members) {
    listing += fmt::format("{} {:08x} {}", size, crc, name);
    listing.push_back('\0');
  }
  return "cukiln-bundle-root " + sha256(listing);
}

}  // namespace

bool is_signature_member(std::string_view name) { return name.starts_with(kFolder); }

std::vector<PublicKey> signers_of(const BundleFile& file, const std::string& root_hash) {
  const std::vector<ZipMember> members = file.members();
  std::vector<PublicKey> signers;
  for (const ZipMember& member : members) {
    if (is_signature_member(member.name)) signers.push_back(key_of_member(member.name));
  }
  if (signers.size() > kMostSignatures)
    throw FormatError(fmt::format("it has more than the limit of {} signatures", kMostSignatures));
  std::ranges::sort(signers);
  if (std::ranges::adjacent_find(signers) != signers.end()) throw FormatError("it has a signature twice");

  const std::string message = message_to_sign(members, root_hash);
  for (const PublicKey& key : signers) {
    if (key.has_signed(message, file.read(signature_member(key), PublicKey::kSignatureBytes))) continue;
    throw FormatError(
        fmt::format("the signature of {} does not hold: a member has been altered, added or removed", key.text()));
  }
  return signers;
}

std::string with_signature(const BundleFile& file, const std::string& root_hash, const PrivateKey& key) {
  const std::vector<ZipMember> listed = file.members();
  std::map<std::string, std::string> members;
  for (const ZipMember& member : listed) members[member.name] = file.read(member.name, limits::kEntryBytes);
  members[signature_member(key.public_key())] = key.sign(message_to_sign(listed, root_hash));
  const auto is_signature = [](const auto& member) { return is_signature_member(member.first); };
  if (std::cmp_greater(std::ranges::count_if(members, is_signature), kMostSignatures))
    throw FormatError(fmt::format("it has the limit of {} signatures already", kMostSignatures));
  return write_zip(members);
}

}  // namespace cukiln::bundle
