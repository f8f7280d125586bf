// The calling thread works too, so where no thread can be started it merely does everything itself.
#include "util/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <system_error>

#include "util/background_call.hpp"
#include "util/environment.hpp"
#include "util/sync.hpp"

namespace cukiln {
namespace {

// More threads only contend for the process's memory map and its table of open files.
constexpr unsigned kMostThreads = 8;

struct ThreadLimit {
  unsigned count = std::min(usable_cores(), kMostThreads);
};

}  // namespace

void for_each_in_parallel(std::size_t count, std::size_t least_per_thread,
                          const std::function<void(std::size_t)>& task) {
  std::size_t threads = count / least_per_thread;
  if (threads > 1) threads = std::min<std::size_t>(threads, process_wide<ThreadLimit>().count);

  std::atomic<std::size_t> next = 0;
  Guarded<std::exception_ptr> error;
  const auto work = [&] {
    try {
      for (std::size_t number = next++; number < count; number = next++) task(number);
    } catch (const std::exception&) {
      *error.lock() = std::current_exception();
    }
  };
  std::deque<BackgroundCall> helpers;
  try {
    while (helpers.size() + 1 < threads) helpers.emplace_back(work, Placement::any_core);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the threads that there are do all the work.
  }
  work();
  for (BackgroundCall& helper : helpers) {
    while (!helper.wait_for(kPollInterval)) {
    }
  }
  if (const std::exception_ptr thrown = *error.lock()) std::rethrow_exception(thrown);
}

}  // namespace cukiln
