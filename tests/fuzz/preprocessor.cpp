// The preprocessor takes any text, which may include itself, and ends with a result or a message.
#include <cstdint>
#include <exception>
#include <string>

#include "preprocessor/preprocess.hpp"

namespace {

struct TooLong : std::exception {};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    cukiln::pp::preprocess({.path = "/k.cu",
                            .source = std::string(reinterpret_cast<const char*>(data), size),
                            .fetch = [](const std::string& /*path*/) { return cukiln::pp::File(); },
                            .check_in = [] { throw TooLong(); }});
  } catch (const TooLong&) {  // NOLINT(bugprone-empty-catch): a few lines of macros can take seconds.
  }
  return 0;
}
