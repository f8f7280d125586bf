// <shared_mutex>.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

class shared_mutex {
  __CUKILN_IMMOVABLE(shared_mutex, 56)
};
template <class>
class shared_lock;
class shared_timed_mutex;

__CUKILN_END_STD
