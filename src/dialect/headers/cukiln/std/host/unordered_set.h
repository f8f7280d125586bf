// <unordered_set>.
#pragma once

#include <cukiln/std/function_objects.h>
#include <cukiln/std/hash.h>
#include <cukiln/std/host/container.h>

__CUKILN_BEGIN_STD

template <class _Key, class _Hash = hash<_Key>, class _Equal = equal_to<_Key>, class _Allocator = allocator<_Key>>
class unordered_set {
 public:
  __CUKILN_ELEMENTS(_Key)
  __CUKILN_TABLE(unordered_set, const _Key)
  __CUKILN_UNIQUE_KEYS
};
__CUKILN_CONTAINER_EQUALITY(unordered_set)
__CUKILN_LACKS_REMOVAL(erase_if, unordered_set)

template <class _Key, class _Hash = hash<_Key>, class _Equal = equal_to<_Key>, class _Allocator = allocator<_Key>>
class unordered_multiset {
 public:
  __CUKILN_ELEMENTS(_Key)
  __CUKILN_TABLE(unordered_multiset, const _Key)
};
__CUKILN_CONTAINER_EQUALITY(unordered_multiset)
__CUKILN_LACKS_REMOVAL(erase_if, unordered_multiset)

__CUKILN_END_STD
