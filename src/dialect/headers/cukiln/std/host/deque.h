// <deque>.
#pragma once

#include <cukiln/std/host/container.h>

__CUKILN_BEGIN_STD

template <class _Tp, class _Allocator = allocator<_Tp>>
class deque {
  __CUKILN_OPAQUE(deque, 80)
  __CUKILN_ELEMENTS(_Tp)
  __CUKILN_SEQUENCE(deque, false, false)
  __CUKILN_REVERSIBLE
  __CUKILN_PUSH_BACK
  __host__ deque& operator=(deque&&) noexcept;
  __host__ _Tp& operator[](size_t) noexcept;
  __host__ const _Tp& operator[](size_t) const noexcept;
  __CUKILN_LACKS(at, back, pop_back, push_front, pop_front, shrink_to_fit)
  __CUKILN_LACKS_TEMPLATES(emplace, emplace_back, emplace_front)
};
__CUKILN_CONTAINER_ORDER(deque)
__CUKILN_LACKS_REMOVAL(erase, deque)
__CUKILN_LACKS_REMOVAL(erase_if, deque)
template <class _Tp, class _Allocator>
__host__ void swap(deque<_Tp, _Allocator>&, deque<_Tp, _Allocator>&) noexcept;

__CUKILN_END_STD
