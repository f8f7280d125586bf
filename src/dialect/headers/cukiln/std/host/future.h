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
  __CUKILN_OPAQUE(promise, 24)
};
// clang-format off
__CUKILN_HOST_FUNCTION(async)
// clang-format on
template <class>
class shared_future;
template <class>
class packaged_task;

__CUKILN_END_STD
