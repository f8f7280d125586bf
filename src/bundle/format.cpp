// Stored bundles depend on every name and hash that this file makes, so a change here needs a new version.
#include "bundle/format.hpp"

// OpenSSL's newer interface spends milliseconds setting itself up, and more on reading the system's configuration.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <array>

#include "model/names.hpp"
#include "util/digest.hpp"
#include "util/json_codec.hpp"

namespace cukiln::bundle {
namespace {

// The keys of a JSON object must be UTF-8, and a name need not be.
std::string key_of(std::string_view prefix, std::string_view name) {
  const bool is_utf8 = string_to_json(name).is_string();
  if (!is_utf8) return fmt::format("{}#{}", prefix, sha256(name));
  return std::string(prefix).append(name);
}

}  // namespace

std::string sha256(std::string_view bytes) {
  SHA256_CTX context;
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  ::SHA256_Init(&context);
  ::SHA256_Update(&context, bytes.data(), bytes.size());
  ::SHA256_Final(hash.data(), &context);
  return fmt::format("{:02x}", fmt::join(hash, ""));
}

std::string program_id(const ProgramKey& program) { return sha256(as_json(program).dump()).substr(0, kDigestLength); }

std::string module_key(std::string_view name) { return key_of("module/", name); }

std::string kernel_key(const std::string& program_id, std::string_view kernel) {
  return key_of("kernel/" + program_id + "/", is_plain_name(kernel) ? "" : kernel);
}

std::string program_key(std::string_view program_name) { return key_of("program/", program_name); }

std::string tuning_key(std::string_view key) { return key_of("tuning/", key); }

std::string library_key(std::string_view extension_name) { return key_of("library/", extension_name); }

std::size_t shard_of(const std::string& key, std::size_t shard_count) {
  return std::stoul(sha256(key).substr(0, 8), nullptr, 16) % shard_count;
}

std::string shard_member(std::size_t shard) { return fmt::format("index/{}.json", shard); }

std::string module_member(const std::string& name, Output output) {
  return fmt::format("modules/{}.{}", name, output_name(output));
}

std::string library_member(const std::string& hash) { return fmt::format("libraries/{}.so", hash); }

}  // namespace cukiln::bundle
