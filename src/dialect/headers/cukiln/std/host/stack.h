// <stack>.
#pragma once

#include <cukiln/std/host/adaptor.h>
#include <cukiln/std/host/deque.h>

__CUKILN_BEGIN_STD

template <class _Tp, class _Container = deque<_Tp>>
class stack {
  __CUKILN_PLAIN_ADAPTOR(stack)
  __CUKILN_LACKS(top)
};
__CUKILN_CONTAINER_ORDER(stack)
template <class _Tp, class _Container>
__host__ void swap(stack<_Tp, _Container>&, stack<_Tp, _Container>&) noexcept;

__CUKILN_END_STD
