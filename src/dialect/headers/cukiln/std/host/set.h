// <set>.
#pragma once

#include <cukiln/std/function_objects.h>
#include <cukiln/std/host/container.h>

__CUKILN_BEGIN_STD

template <class _Key, class _Less = less<_Key>, class _Allocator = allocator<_Key>>
class set {
 public:
  __CUKILN_ELEMENTS(_Key)
  __CUKILN_TREE(set, const _Key)
  __CUKILN_UNIQUE_KEYS
  using value_compare = _Less;
};
__CUKILN_CONTAINER_ORDER(set)
__CUKILN_LACKS_REMOVAL(erase_if, set)

template <class _Key, class _Less = less<_Key>, class _Allocator = allocator<_Key>>
class multiset {
 public:
  __CUKILN_ELEMENTS(_Key)
  __CUKILN_TREE(multiset, const _Key)
  using value_compare = _Less;
};
__CUKILN_CONTAINER_ORDER(multiset)
__CUKILN_LACKS_REMOVAL(erase_if, multiset)

__CUKILN_END_STD
