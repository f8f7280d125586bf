// <list>.
#pragma once

#include <cukiln/std/host/container.h>

__CUKILN_BEGIN_STD

template <class _Tp, class _Allocator = allocator<_Tp>>
class list {
  __CUKILN_MOVABLE(list, 16)
  __CUKILN_MIXED_ACCESS
  __CUKILN_ELEMENTS(_Tp)
  __CUKILN_SEQUENCE(list, true, true)
  __CUKILN_REVERSIBLE
  __CUKILN_PUSH_BACK
  __CUKILN_LINKED
  __CUKILN_LACKS(back, pop_back, splice)
  __CUKILN_LACKS_TEMPLATES(emplace, emplace_back)
};
__CUKILN_CONTAINER_ORDER(list)
__CUKILN_LACKS_REMOVAL(erase, list)
__CUKILN_LACKS_REMOVAL(erase_if, list)

__CUKILN_END_STD
