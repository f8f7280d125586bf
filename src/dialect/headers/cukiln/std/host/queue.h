// <queue>.
#pragma once

#include <cukiln/std/function_objects.h>
#include <cukiln/std/host/adaptor.h>
#include <cukiln/std/host/deque.h>
#include <cukiln/std/host/vector.h>

__CUKILN_BEGIN_STD

template <class _Tp, class _Container = deque<_Tp>>
class queue {
  __CUKILN_PLAIN_ADAPTOR(queue)
  __CUKILN_LACKS(front, back)
};
__CUKILN_CONTAINER_ORDER(queue)
template <class _Tp, class _Container>
__host__ void swap(queue<_Tp, _Container>&, queue<_Tp, _Container>&) noexcept;

template <class _Tp, class _Container = vector<_Tp>, class _Less = less<_Tp>>
class priority_queue {
  __CUKILN_ADAPTOR(priority_queue)
  using value_compare = _Less;
  __host__ explicit priority_queue(const _Less&, const _Container& = _Container());
  template <class _Allocator, __if_allocator<_Allocator> = 0>
  __host__ priority_queue(const _Less&, const _Allocator&);
  template <class _Allocator, __if_allocator<_Allocator> = 0>
  __host__ priority_queue(const _Less&, const _Container&, const _Allocator&);
  template <class _It, __if_iterator<_It> = 0>
  __host__ priority_queue(_It, _It, const _Less& = _Less(), const _Container& = _Container());
  template <class _It, class _Allocator, __if_iterator<_It> = 0, __if_allocator<_Allocator> = 0>
  __host__ priority_queue(_It, _It, const _Allocator&);
  template <class _It, class _Allocator, __if_iterator<_It> = 0, __if_allocator<_Allocator> = 0>
  __host__ priority_queue(_It, _It, const _Less&, const _Allocator&);
  template <class _It, class _Allocator, __if_iterator<_It> = 0, __if_allocator<_Allocator> = 0>
  __host__ priority_queue(_It, _It, const _Less&, const _Container&, const _Allocator&);
  __CUKILN_LACKS(top)

 private:
  _Less __less;
};

__CUKILN_END_STD
