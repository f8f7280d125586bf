// Any bytes, given a right checksum so that they reach the decoder, are an entry or a `FormatError`.
#include <cstdint>

#include "cache/entry_format.hpp"
#include "util/digest.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  const std::string body = bytes.substr(0, size - std::min(size, cukiln::kDigestLength));
  for (const std::string& candidate : {bytes, body + cukiln::digest(body)}) {
    try {
      cukiln::read_entry(candidate, "");
    } catch (const cukiln::FormatError&) {
      continue;
    }
  }
  return 0;
}
