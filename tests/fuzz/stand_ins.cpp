// Simple versions of two functions whose real ones would bring much of the library into each fuzzer.
#include "util/embedded.hpp"
#include "util/parallel.hpp"

// Nothing is compiled here, so a few names can stand for every list and header that the library embeds.
std::optional<std::string_view> cukiln::embedded_file(std::string_view /*path*/) { return "free exp quoted strlen"; }

void cukiln::for_each_in_parallel(std::size_t count, std::size_t /*least_per_thread*/,
                                  const std::function<void(std::size_t)>& task) {
  for (std::size_t i = 0; i < count; ++i) task(i);
}
