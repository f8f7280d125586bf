// <future>.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

template <class>
class future {
  __CUKILN_MOVE_ONLY(future, 16)
  __CUKILN_MAY_LACK(future)
  __CUKILN_LACKS(get, share, valid, wait)
  __CUKILN_LACKS_TEMPLATES(wait_for, wait_until)
};
template <class>
class promise {
  __CUKILN_STORAGE(16)
  __CUKILN_MIXED_ACCESS
  __CUKILN_MAY_LACK(promise)
  __host__ promise();
  __host__ promise(promise&&) noexcept;
  __host__ promise& operator=(promise&&) noexcept;
  __host__ ~promise();
  __CUKILN_LACKS(get_future, swap, set_value, set_exception, set_value_at_thread_exit, set_exception_at_thread_exit)
};
__CUKILN_LACKS_FUNCTION(async)
template <class _Tp>
class shared_future : __lacking<shared_future<_Tp>> {};
template <class _Signature>
class packaged_task : __lacking<packaged_task<_Signature>> {};

__CUKILN_END_STD
