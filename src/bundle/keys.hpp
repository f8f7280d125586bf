// Ed25519 keys, in the PEM files that the `openssl` command writes.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "util/file.hpp"

struct evp_pkey_st;

namespace cukiln {

struct PublicKey {
  static constexpr std::size_t kBytes = 32;
  static constexpr std::size_t kSignatureBytes = 64;

  std::string bytes;

  auto operator<=>(const PublicKey&) const = default;

  [[nodiscard]] bool has_signed(std::string_view message, std::string_view signature) const;

  /// The line that stands for the key in its PEM file.
  [[nodiscard]] std::string text() const;
};

/// The keys in a file, of which there must be at least one. Anything else is an `ArgumentError`.
std::vector<PublicKey> read_public_keys(const fs::path& path);

class PrivateKey {
 public:
  /// The path may be a pipe's. OpenSSL asks for the passphrase of an encrypted key. A file that holds no Ed25519 key is
  /// an `Error`.
  explicit PrivateKey(const fs::path& path);

  [[nodiscard]] PublicKey public_key() const;
  [[nodiscard]] std::string sign(std::string_view message) const;

 private:
  std::shared_ptr<evp_pkey_st> key_;
};

}  // namespace cukiln
