// <list>.
#pragma once

#include <cukiln/std/host/allocator.h>

__CUKILN_BEGIN_STD

template <class _Tp, class _Allocator = allocator<_Tp>>
class list {
  __CUKILN_MOVABLE(list, 16)
  __CUKILN_MIXED_ACCESS
  __CUKILN_SEQUENCE(list)
};

__CUKILN_END_STD
