// <mutex>.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

#ifdef __aarch64__
#define __CUKILN_MUTEX_BYTES 48
#else
#define __CUKILN_MUTEX_BYTES 40
#endif
// clang-format off
__CUKILN_LACKED_BY(mutex,
  __CUKILN_LACKS(lock, try_lock, unlock, native_handle)
  using native_handle_type = __lacking<__lacked_by_mutex<>>*;)
// clang-format on
class mutex : public __lacked_by_mutex<> {
  __CUKILN_IMMOVABLE(mutex, __CUKILN_MUTEX_BYTES)
};
class recursive_mutex : public __lacked_by_mutex<> {
  __CUKILN_IMMOVABLE(recursive_mutex, __CUKILN_MUTEX_BYTES)
};
__CUKILN_LACKS_CLASS(timed_mutex)
struct once_flag {
  once_flag() = default;
  __host__ once_flag(const once_flag&) = delete;
  __host__ once_flag& operator=(const once_flag&) = delete;

 private:
  int __state = 0;
};
template <class _Mutex>
class lock_guard : __lacking<lock_guard<_Mutex>> {};
template <class _Mutex>
class unique_lock : __lacking<unique_lock<_Mutex>> {};
#if __cplusplus >= 201703L
template <class... _Mutexes>
class scoped_lock : __lacking<scoped_lock<_Mutexes...>> {};
#endif
template <class _Fn, class... _Args>
__host__ void call_once(once_flag&, _Fn&&, _Args&&...);

template <class>
struct __is_lockable : false_type {};
template <>
struct __is_lockable<mutex> : true_type {};
template <>
struct __is_lockable<recursive_mutex> : true_type {};
template <class _Mutex>
struct __is_lockable<unique_lock<_Mutex>> : true_type {};
#define __CUKILN_LACKS_FOR_LOCKABLE(_Name) __CUKILN_LACKS_FUNCTION_OF(__is_lockable, _Name)
// clang-format off
__CUKILN_EACH(__CUKILN_LACKS_FOR_LOCKABLE, lock, try_lock)
// clang-format on

__CUKILN_END_STD
