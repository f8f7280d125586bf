// <map>.
#pragma once

#include <cukiln/std/function_objects.h>
#include <cukiln/std/host/allocator.h>
#include <cukiln/std/utility.h>

__CUKILN_BEGIN_STD

template <class _Key, class _Tp, class _Less = less<_Key>, class _Allocator = allocator<pair<const _Key, _Tp>>>
class map {
  __CUKILN_MOVABLE(map, 40)
  __CUKILN_MIXED_ACCESS
  __CUKILN_MAP(map, _Less)
};
template <class _Key, class _Tp, class _Less = less<_Key>, class _Allocator = allocator<pair<const _Key, _Tp>>>
class multimap {
  __CUKILN_MOVABLE(multimap, 40)
  __CUKILN_MIXED_ACCESS
  __CUKILN_MAP(multimap, _Less)
};

__CUKILN_END_STD
