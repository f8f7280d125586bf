#include "worker/program/early_pages.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <system_error>
#include <thread>

namespace cukiln {
namespace {

// `MADV_POPULATE_WRITE`, which old headers lack and kernels before 5.14 refuse.
constexpr int kPopulate = 23;

// While a step lasts, the compiler's thread cannot map memory.
constexpr std::size_t kStep = std::size_t{2} << 20;

void fault_in(std::span<char> memory) {
  for (std::size_t done = 0; done < memory.size(); done += kStep)
    ::madvise(memory.data() + done, std::min(kStep, memory.size() - done), kPopulate);
}

}  // namespace

void fault_in_ahead(std::span<char> memory) {
  try {
    std::thread(fault_in, memory).detach();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the compiler then faults the pages in itself.
  }
}

}  // namespace cukiln
