// <queue>.
#pragma once

#include <cukiln/std/function_objects.h>
#include <cukiln/std/host/deque.h>
#include <cukiln/std/host/vector.h>

__CUKILN_BEGIN_STD

template <class _Tp, class _Container = deque<_Tp>>
class queue {
  _Container __container;
};
template <class _Tp, class _Container = vector<_Tp>, class _Less = less<_Tp>>
class priority_queue {
  _Container __container;
  _Less __less;

 public:
  __host__ priority_queue();
};

__CUKILN_END_STD
