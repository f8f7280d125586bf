// <mutex>.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

#ifdef __aarch64__
#define __CUKILN_MUTEX_BYTES 48
#else
#define __CUKILN_MUTEX_BYTES 40
#endif
class mutex {
  __CUKILN_IMMOVABLE(mutex, __CUKILN_MUTEX_BYTES)
};
class recursive_mutex {
  __CUKILN_IMMOVABLE(recursive_mutex, __CUKILN_MUTEX_BYTES)
};
class timed_mutex;
struct once_flag {
  once_flag() = default;
  __host__ once_flag(const once_flag&) = delete;
  __host__ once_flag& operator=(const once_flag&) = delete;

 private:
  int __state = 0;
};
template <class>
class lock_guard;
template <class>
class unique_lock;
#if __cplusplus >= 201703L
template <class...>
class scoped_lock;
#endif
// clang-format off
__CUKILN_HOST_FUNCTION(call_once)
// clang-format on

__CUKILN_END_STD
