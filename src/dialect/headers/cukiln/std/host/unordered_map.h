// <unordered_map>.
#pragma once

#include <cukiln/std/function_objects.h>
#include <cukiln/std/hash.h>
#include <cukiln/std/host/allocator.h>
#include <cukiln/std/utility.h>

__CUKILN_BEGIN_STD

template <class _Key, class _Tp, class _Hash = hash<_Key>, class _Equal = equal_to<_Key>,
          class _Allocator = allocator<pair<const _Key, _Tp>>>
class unordered_map {
  __CUKILN_MOVABLE(unordered_map, 56)
  __CUKILN_MAP(unordered_map, _Hash, _Equal)
};
template <class _Key, class _Tp, class _Hash = hash<_Key>, class _Equal = equal_to<_Key>,
          class _Allocator = allocator<pair<const _Key, _Tp>>>
class unordered_multimap {
  __CUKILN_MOVABLE(unordered_multimap, 56)
  __CUKILN_MAP(unordered_multimap, _Hash, _Equal)
};

__CUKILN_END_STD
