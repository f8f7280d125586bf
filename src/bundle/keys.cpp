// OpenSSL does the cryptography and takes PEM apart. A public key is then read by its fixed layout, since OpenSSL's
// decoders take longer to set up than a whole warm start.
#include "bundle/keys.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include <cerrno>
#include <cstring>
#include <cukiln/error.hpp>
#include <optional>
#include <system_error>

#include "util/base64.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using namespace std::string_view_literals;

// The DER of every Ed25519 public key is this and then the key's bytes (RFC 8410).
constexpr std::string_view kDerPrefix = "\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00"sv;

constexpr std::uint64_t kLargestKeyFile = 1 << 20;

using Bio = std::unique_ptr<BIO, decltype(&::BIO_free)>;
using Context = std::unique_ptr<EVP_MD_CTX, decltype(&::EVP_MD_CTX_free)>;

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

unsigned char* room_in(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

// OpenSSL keeps a queue of errors for each thread, which the application may rely on. This takes ours off it.
struct ErrorScope {
  ErrorScope() { ::ERR_set_mark(); }
  ~ErrorScope() { ::ERR_pop_to_mark(); }
  ErrorScope(const ErrorScope&) = delete;
  ErrorScope& operator=(const ErrorScope&) = delete;
};

struct PemBlock {
  std::string label;
  std::string der;
};

std::optional<PemBlock> next_block(BIO* input) {
  char* label = nullptr;
  char* headers = nullptr;
  unsigned char* der = nullptr;
  long length = 0;
  if (::PEM_read_bio(input, &label, &headers, &der, &length) != 1) return std::nullopt;
  PemBlock block{.label = label, .der = std::string(der, der + length)};
  OPENSSL_free(label);
  OPENSSL_free(headers);
  OPENSSL_free(der);
  return block;
}

std::string read_key_file(const fs::path& path) {
  try {
    std::optional<std::string> bytes = read_file(path, kLargestKeyFile);
    if (!bytes) throw ArgumentError(fmt::format("there is no file {}", path.native()));
    if (std::optional<std::string> text = clean_text(std::move(*bytes))) return std::move(*text);
    throw ArgumentError(fmt::format("{} {}", path.native(), kNotText));
  } catch (const std::system_error& error) {
    throw ArgumentError(fmt::format("cannot read {}", error.what()));
  }
}

PublicKey public_key_in(const PemBlock& block, const fs::path& path) {
  if (block.label.ends_with("PRIVATE KEY")) {
    throw ArgumentError(
        fmt::format("{} holds a private key, which nodes must not have; `openssl pkey -pubout` writes its public one",
                    path.native()));
  }
  const bool is_ed25519 =
      block.der.starts_with(kDerPrefix) && block.der.size() == kDerPrefix.size() + PublicKey::kBytes;
  if (block.label != "PUBLIC KEY" || !is_ed25519)
    throw ArgumentError(fmt::format("{} holds something other than an Ed25519 public key", path.native()));
  return {block.der.substr(kDerPrefix.size())};
}

}  // namespace

bool PublicKey::has_signed(std::string_view message, std::string_view signature) const {
  const ErrorScope errors;
  const std::unique_ptr<EVP_PKEY, decltype(&::EVP_PKEY_free)> key(
      ::EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, bytes_of(bytes), bytes.size()), ::EVP_PKEY_free);
  const Context context(::EVP_MD_CTX_new(), ::EVP_MD_CTX_free);
  if (!key || !context || ::EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key.get()) != 1)
    throw FormatError("its signature cannot be checked, since OpenSSL is set up without Ed25519");
  return ::EVP_DigestVerify(context.get(), bytes_of(signature), signature.size(), bytes_of(message), message.size()) ==
         1;
}

std::string PublicKey::text() const { return to_base64(std::string(kDerPrefix) + bytes); }

std::vector<PublicKey> read_public_keys(const fs::path& path) {
  const ErrorScope errors;
  const std::string text = read_key_file(path);
  const Bio input(::BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), ::BIO_free);
  std::vector<PublicKey> keys;
  while (const std::optional<PemBlock> block = next_block(input.get())) keys.push_back(public_key_in(*block, path));
  const bool is_read_to_end = ERR_GET_REASON(::ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  if (!is_read_to_end) throw ArgumentError(fmt::format("a key in {} is damaged", path.native()));
  if (keys.empty()) throw ArgumentError(fmt::format("{} has no line `-----BEGIN PUBLIC KEY-----`", path.native()));
  return keys;
}

PrivateKey::PrivateKey(const fs::path& path) {
  const ErrorScope errors;
  const Bio input(::BIO_new_file(path.c_str(), "r"), ::BIO_free);
  if (!input) throw Error(fmt::format("cannot read {}: {}", path.native(), std::strerror(errno)));
  key_.reset(::PEM_read_bio_PrivateKey(input.get(), nullptr, nullptr, nullptr), ::EVP_PKEY_free);
  if (!key_)
    throw Error(fmt::format("{} holds no private key in PEM, or one whose passphrase was not given", path.native()));
  if (EVP_PKEY_id(key_.get()) != EVP_PKEY_ED25519)
    throw Error(fmt::format("the key in {} is not of the kind Ed25519", path.native()));
}

PublicKey PrivateKey::public_key() const {
  PublicKey key{std::string(PublicKey::kBytes, '\0')};
  std::size_t size = key.bytes.size();
  if (::EVP_PKEY_get_raw_public_key(key_.get(), room_in(key.bytes), &size) != 1)
    throw Error("OpenSSL could not give the public half of the key");
  return key;
}

std::string PrivateKey::sign(std::string_view message) const {
  const Context context(::EVP_MD_CTX_new(), ::EVP_MD_CTX_free);
  std::string signature(PublicKey::kSignatureBytes, '\0');
  std::size_t size = signature.size();
  if (!context || ::EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key_.get()) != 1 ||
      ::EVP_DigestSign(context.get(), room_in(signature), &size, bytes_of(message), message.size()) != 1)
    throw Error("OpenSSL could not sign with the key");
  return signature;
}

}  // namespace cukiln
