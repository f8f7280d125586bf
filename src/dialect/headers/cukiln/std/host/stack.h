// <stack>.
#pragma once

#include <cukiln/std/host/deque.h>

__CUKILN_BEGIN_STD

template <class _Tp, class _Container = deque<_Tp>>
class stack {
  _Container __container;
};

__CUKILN_END_STD
