// <future>.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

template <class>
class future {
  __CUKILN_MOVE_ONLY(future, 16)
};
template <class>
class promise {
  __CUKILN_STORAGE(16)
  __CUKILN_MIXED_ACCESS
  __host__ promise();
  __host__ promise(promise&&) noexcept;
  __host__ promise& operator=(promise&&) noexcept;
  __host__ ~promise();
};
// clang-format off
__CUKILN_HOST_FUNCTION(async)
// clang-format on
template <class>
class shared_future;
template <class>
class packaged_task;

__CUKILN_END_STD
