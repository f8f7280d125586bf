// <forward_list>.
#pragma once

#include <cukiln/std/host/allocator.h>

__CUKILN_BEGIN_STD

template <class _Tp, class _Allocator = allocator<_Tp>>
class forward_list {
  __CUKILN_MOVABLE(forward_list, 8)
  __CUKILN_SEQUENCE(forward_list)
};

__CUKILN_END_STD
