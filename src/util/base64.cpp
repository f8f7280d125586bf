// OpenSSL does the work. Its sizes are of type int, which the limit on a recording's size keeps them within.
#include "util/base64.hpp"

#include <openssl/evp.h>

#include <cukiln/error.hpp>

namespace cukiln {
namespace {

using Coder = int (*)(unsigned char*, const unsigned char*, int);

// The size of the output, or -1 if the input is wrong.
int run_coder(Coder coder, std::string_view input, std::string& output) {
  return coder(reinterpret_cast<unsigned char*>(output.data()), reinterpret_cast<const unsigned char*>(input.data()),
               static_cast<int>(input.size()));
}

}  // namespace

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  run_coder(::EVP_EncodeBlock, bytes, text);
  return text;
}

std::string from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size = run_coder(::EVP_DecodeBlock, text, bytes);
  // Each `=` at the end has been decoded to a byte that is not part of the data.
  const std::size_t padding = text.size() - (text.find_last_not_of('=') + 1);
  if (size < 0 || padding > 2) throw FormatError("the text is not base64");
  bytes.resize(static_cast<std::size_t>(size) - padding);
  return bytes;
}

}  // namespace cukiln
