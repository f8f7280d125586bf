// <set>.
#pragma once

#include <cukiln/std/function_objects.h>
#include <cukiln/std/host/allocator.h>

__CUKILN_BEGIN_STD

template <class _Key, class _Less = less<_Key>, class _Allocator = allocator<_Key>>
class set {
  __CUKILN_MOVABLE(set, 40)
  __CUKILN_MIXED_ACCESS
  __CUKILN_CONTAINER(set, _Key, _Allocator, _Less)
};
template <class _Key, class _Less = less<_Key>, class _Allocator = allocator<_Key>>
class multiset {
  __CUKILN_MOVABLE(multiset, 40)
  __CUKILN_MIXED_ACCESS
  __CUKILN_CONTAINER(multiset, _Key, _Allocator, _Less)
};

__CUKILN_END_STD
