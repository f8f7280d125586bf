// The algorithms of <algorithm> for heaps. Equal elements end up where libstdc++ puts them.
#pragma once

#include <cukiln/std/algorithm_base.h>

__CUKILN_BEGIN_STD

// Moves a hole up, no further than `__top`, until the value belongs there.
template <class _It, class _Less>
__CUKILN_CONSTEXPR20 void __sift_up(_It __heap, ptrdiff_t __hole, ptrdiff_t __top, __value_of<_It> __value,
                                    _Less& __less) {
  for (; __hole > __top && __less(__heap[(__hole - 1) / 2], __value); __hole = (__hole - 1) / 2)
    __heap[__hole] = std::move(__heap[(__hole - 1) / 2]);
  __heap[__hole] = std::move(__value);
}
// Moves the hole at `__top` all the way down, and then up again to where the value belongs.
template <class _It, class _Less>
__CUKILN_CONSTEXPR20 void __sift_down(_It __heap, ptrdiff_t __size, ptrdiff_t __top, __value_of<_It> __value,
                                      _Less& __less) {
  ptrdiff_t __hole = __top;
  for (ptrdiff_t __child = 2 * __hole + 1; __child < __size; __child = 2 * __hole + 1) {
    if (__child + 1 < __size && !__less(__heap[__child + 1], __heap[__child])) ++__child;
    __heap[__hole] = std::move(__heap[__child]);
    __hole = __child;
  }
  std::__sift_up(__heap, __hole, __top, std::move(__value), __less);
}
// Exchanges the top of the heap for an element outside it.
template <class _It, class _Less>
__CUKILN_CONSTEXPR20 void __exchange_top(_It __first, _It __last, _It __other, _Less& __less) {
  __value_of<_It> __value = std::move(*__other);
  *__other = std::move(*__first);
  std::__sift_down(__first, __last - __first, 0, std::move(__value), __less);
}

template <class _It, class _Less = __less_than>
__CUKILN_CONSTEXPR20 void push_heap(_It __first, _It __last, _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(push_heap);
  std::__sift_up(__first, __last - __first - 1, 0, std::move(*(__last - 1)), __less);
}
template <class _It, class _Less = __less_than>
__CUKILN_CONSTEXPR20 void pop_heap(_It __first, _It __last, _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(pop_heap);
  if (__last - __first > 1) std::__exchange_top(__first, __last - 1, __last - 1, __less);
}
template <class _It, class _Less = __less_than>
__CUKILN_CONSTEXPR20 void make_heap(_It __first, _It __last, _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(make_heap);
  const ptrdiff_t __size = __last - __first;
  for (ptrdiff_t __parent = __size / 2 - 1; __parent >= 0; --__parent)
    std::__sift_down(__first, __size, __parent, std::move(__first[__parent]), __less);
}
template <class _It, class _Less = __less_than>
__CUKILN_CONSTEXPR20 void sort_heap(_It __first, _It __last, _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(sort_heap);
  for (; __last - __first > 1; --__last) std::__exchange_top(__first, __last - 1, __last - 1, __less);
}
template <class _It, class _Less = __less_than>
__CUKILN_CONSTEXPR20 _It is_heap_until(_It __first, _It __last, _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(is_heap_until);
  for (ptrdiff_t __child = 1; __child < __last - __first; ++__child) {
    if (__less(__first[(__child - 1) / 2], __first[__child])) return __first + __child;
  }
  return __last;
}
template <class _It, class _Less = __less_than>
__CUKILN_CONSTEXPR20 bool is_heap(_It __first, _It __last, _Less __less = _Less()) {
  return std::is_heap_until(__first, __last, __less) == __last;
}

__CUKILN_END_STD
