// <shared_mutex>.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

// clang-format off
__CUKILN_LACKED_BY(shared_mutex,
  __CUKILN_LACKS(lock, try_lock, unlock, lock_shared, try_lock_shared, unlock_shared, native_handle))
// clang-format on
class shared_mutex : public __lacked_by_shared_mutex<> {
  __CUKILN_IMMOVABLE(shared_mutex, 56)
  using native_handle_type = void*;
};
template <class _Mutex>
class shared_lock : __lacking<shared_lock<_Mutex>> {};
__CUKILN_LACKS_CLASS(shared_timed_mutex)

__CUKILN_END_STD
