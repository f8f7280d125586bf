// <deque>.
#pragma once

#include <cukiln/std/host/allocator.h>

__CUKILN_BEGIN_STD

template <class _Tp, class _Allocator = allocator<_Tp>>
class deque {
  __CUKILN_SEQUENCE(deque, 80)
};

__CUKILN_END_STD
