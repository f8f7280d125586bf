// <map>.
#pragma once

#include <cukiln/std/function_objects.h>
#include <cukiln/std/host/container.h>
#include <cukiln/std/utility.h>

__CUKILN_BEGIN_STD

template <class _Key, class _Tp, class _Less = less<_Key>, class _Allocator = allocator<pair<const _Key, _Tp>>>
class map {
 public:
  __CUKILN_MAP
  __CUKILN_TREE(map, value_type)
  __CUKILN_UNIQUE_MAP
  using value_compare = __lacking<__refusal, _Less>;
};
__CUKILN_CONTAINER_ORDER(map)
__CUKILN_LACKS_REMOVAL(erase_if, map)

template <class _Key, class _Tp, class _Less = less<_Key>, class _Allocator = allocator<pair<const _Key, _Tp>>>
class multimap {
 public:
  __CUKILN_MAP
  __CUKILN_TREE(multimap, value_type)
  using value_compare = __lacking<__refusal, _Less>;
};
__CUKILN_CONTAINER_ORDER(multimap)
__CUKILN_LACKS_REMOVAL(erase_if, multimap)

__CUKILN_END_STD
