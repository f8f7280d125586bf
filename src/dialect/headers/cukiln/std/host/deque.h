// <deque>.
#pragma once

#include <cukiln/std/host/allocator.h>

__CUKILN_BEGIN_STD

template <class _Tp, class _Allocator = allocator<_Tp>>
class deque {
  __CUKILN_OPAQUE(deque, 80)
  __CUKILN_SEQUENCE(deque)
  __host__ deque& operator=(deque&&) noexcept;
};

__CUKILN_END_STD
