// <thread>.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

__CUKILN_LACKED_BY(thread, __CUKILN_LACKS(join, joinable, detach, get_id, swap, native_handle, hardware_concurrency))
class thread : public __lacked_by_thread<> {
  __CUKILN_MOVE_ONLY(thread, 8)
  __CUKILN_LACKS_CLASS(id)
  using native_handle_type = unsigned long;
  template <class _Fn, class... _Args, __when<!is_same<__bare<_Fn>, thread>::value> = 0>
  __host__ explicit thread(_Fn&&, _Args&&...);
};
namespace this_thread {
__host__ void yield() noexcept;
__host__ thread::id get_id() noexcept;
__CUKILN_LACKS_FUNCTION(sleep_for)
}  // namespace this_thread

template <>
struct hash<thread::id> {
  __CUKILN_HASHES(thread::id)
};

__CUKILN_END_STD
