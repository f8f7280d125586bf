// torch's parallel loop. As with torch's headers, it has threads only in a build with OpenMP.
#pragma once

#include <exception>
#ifdef _OPENMP
#include <omp.h>
#endif

namespace cukiln::light {

int thread_count();
int thread_number();
void set_thread_number(int number);
bool is_in_parallel_loop();

/// Calls `function` as the thread of this number.
template <class Function>
void run_as_thread(int number, int64_t begin, int64_t end, const Function& function) {
  struct Restorer {
    int number = thread_number();
    ~Restorer() { set_thread_number(number); }
  } restorer;
  set_thread_number(number);
  function(begin, end);
}

}  // namespace cukiln::light

namespace at {

namespace internal {
constexpr int64_t GRAIN_SIZE = 32768;
}

[[gnu::abi_tag("light")]] inline int get_num_threads() { return ::cukiln::light::thread_count(); }
[[gnu::abi_tag("light")]] inline int get_thread_num() { return ::cukiln::light::thread_number(); }

template <class Function>
void parallel_for(int64_t begin, int64_t end, int64_t grain_size, const Function& function) {
  const int64_t count = end - begin;
  if (count <= 0) return;
#ifdef _OPENMP
  if (count > std::max<int64_t>(grain_size, 1) && !::cukiln::light::is_in_parallel_loop() && get_num_threads() > 1) {
    std::exception_ptr error;
#pragma omp parallel
    {
      const int64_t most_threads = grain_size > 0 ? (count + grain_size - 1) / grain_size : count;
      const int64_t threads = std::min<int64_t>(omp_get_num_threads(), most_threads);
      const int64_t share = (count + threads - 1) / threads;
      const int64_t first = begin + omp_get_thread_num() * share;
      try {
        if (first < end)
          ::cukiln::light::run_as_thread(omp_get_thread_num(), first, std::min(end, first + share), function);
      } catch (...) {
#pragma omp critical(cukiln_first_error)
        if (!error) error = std::current_exception();
      }
    }
    if (error) std::rethrow_exception(error);
    return;
  }
#endif
  ::cukiln::light::run_as_thread(0, begin, end, function);
}

}  // namespace at
