// <forward_list>.
#pragma once

#include <cukiln/std/host/container.h>

__CUKILN_BEGIN_STD

template <class _Tp, class _Allocator = allocator<_Tp>>
class forward_list {
  __CUKILN_MOVABLE(forward_list, 8)
  __CUKILN_ELEMENTS(_Tp)
  __CUKILN_SEQUENCE(forward_list, true, true)
  __CUKILN_LINKED
  __CUKILN_LACKS(before_begin, cbefore_begin, erase_after, splice_after)
  __CUKILN_LACKS_TEMPLATES(emplace_after, insert_after)
};
__CUKILN_CONTAINER_ORDER(forward_list)
__CUKILN_LACKS_REMOVAL(erase, forward_list)
__CUKILN_LACKS_REMOVAL(erase_if, forward_list)

__CUKILN_END_STD
