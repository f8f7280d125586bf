// <unordered_set>.
#pragma once

#include <cukiln/std/function_objects.h>
#include <cukiln/std/hash.h>
#include <cukiln/std/host/allocator.h>

__CUKILN_BEGIN_STD

template <class _Key, class _Hash = hash<_Key>, class _Equal = equal_to<_Key>, class _Allocator = allocator<_Key>>
class unordered_set {
  __CUKILN_MOVABLE(unordered_set, 56)
  __CUKILN_CONTAINER(unordered_set, _Key, _Allocator, _Hash, _Equal)
};
template <class _Key, class _Hash = hash<_Key>, class _Equal = equal_to<_Key>, class _Allocator = allocator<_Key>>
class unordered_multiset {
  __CUKILN_MOVABLE(unordered_multiset, 56)
  __CUKILN_CONTAINER(unordered_multiset, _Key, _Allocator, _Hash, _Equal)
};

__CUKILN_END_STD
