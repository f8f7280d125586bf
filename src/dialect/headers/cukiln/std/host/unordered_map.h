// <unordered_map>.
#pragma once

#include <cukiln/std/function_objects.h>
#include <cukiln/std/hash.h>
#include <cukiln/std/host/container.h>
#include <cukiln/std/utility.h>

__CUKILN_BEGIN_STD

template <class _Key, class _Tp, class _Hash = hash<_Key>, class _Equal = equal_to<_Key>,
          class _Allocator = allocator<pair<const _Key, _Tp>>>
class unordered_map {
 public:
  __CUKILN_MAP
  __CUKILN_TABLE(unordered_map, value_type)
  __CUKILN_UNIQUE_MAP
};
__CUKILN_CONTAINER_EQUALITY(unordered_map)
__CUKILN_LACKS_REMOVAL(erase_if, unordered_map)

template <class _Key, class _Tp, class _Hash = hash<_Key>, class _Equal = equal_to<_Key>,
          class _Allocator = allocator<pair<const _Key, _Tp>>>
class unordered_multimap {
 public:
  __CUKILN_MAP
  __CUKILN_TABLE(unordered_multimap, value_type)
};
__CUKILN_CONTAINER_EQUALITY(unordered_multimap)
__CUKILN_LACKS_REMOVAL(erase_if, unordered_multimap)

__CUKILN_END_STD
