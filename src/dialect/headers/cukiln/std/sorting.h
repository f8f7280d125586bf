// The algorithms of <algorithm> that sort, or work on sorted ranges. The sorts are not stable, so they take the same
// steps as libstdc++'s, and equal elements end up in the same order.
#pragma once

#include <cukiln/std/heap.h>

__CUKILN_BEGIN_STD

template <class _It, class _Less>
__CUKILN_CONSTEXPR20 void __insert_backwards(_It __first, _It __hole, _Less& __less) {
  __value_of<_It> __value = std::move(*__hole);
  for (; __hole != __first && __less(__value, *(__hole - 1)); --__hole) *__hole = std::move(*(__hole - 1));
  *__hole = std::move(__value);
}
template <class _It, class _Less>
__CUKILN_CONSTEXPR20 void __insertion_sort(_It __first, _It __last, _Less& __less) {
  if (__first == __last) return;
  for (_It __i = __first + 1; __i != __last; ++__i) {
    if (__less(*__i, *__first)) {
      __value_of<_It> __least = std::move(*__i);
      std::move_backward(__first, __i, __i + 1);
      *__first = std::move(__least);
    } else {
      std::__insert_backwards(__first, __i, __less);
    }
  }
}

template <class _It, class _Less>
__CUKILN_CONSTEXPR20 _It __median(_It __a, _It __b, _It __c, _Less& __less) {
  if (__less(*__a, *__b)) {
    if (__less(*__b, *__c)) return __b;
    return __less(*__a, *__c) ? __c : __a;
  }
  if (__less(*__a, *__c)) return __a;
  return __less(*__b, *__c) ? __c : __b;
}
// One step of quicksort. No element before the result is greater than one after it.
template <class _It, class _Less>
__CUKILN_CONSTEXPR20 _It __split(_It __first, _It __last, _Less& __less) {
  std::iter_swap(__first, std::__median(__first + 1, __first + (__last - __first) / 2, __last - 1, __less));
  for (_It __low = __first + 1;; ++__low) {
    while (__less(*__low, *__first)) ++__low;
    do --__last;
    while (__less(*__first, *__last));
    if (!(__low < __last)) return __low;
    std::iter_swap(__low, __last);
  }
}
// How often quicksort may split a range before a heap takes over.
__CUKILN_CONSTEXPR int __most_splits(ptrdiff_t __size) { return __size > 1 ? 2 + __most_splits(__size / 2) : 0; }

// Makes a heap of the least elements, up to `__middle`.
template <class _It, class _Less>
__CUKILN_CONSTEXPR20 void __select_least(_It __first, _It __middle, _It __last, _Less& __less) {
  std::make_heap<_It, _Less&>(__first, __middle, __less);
  for (_It __i = __middle; __i < __last; ++__i) {
    if (__less(*__i, *__first)) std::__exchange_top(__first, __middle, __i, __less);
  }
}
template <class _It, class _Less = __less_than>
__CUKILN_CONSTEXPR20 void partial_sort(_It __first, _It __middle, _It __last, _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(partial_sort);
  std::__select_least(__first, __middle, __last, __less);
  std::sort_heap(__first, __middle, __less);
}
template <class _In, class _It, class _Less = __less_than>
__CUKILN_CONSTEXPR20 _It partial_sort_copy(_In __first, _In __last, _It __heap, _It __room_end,
                                           _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(partial_sort_copy);
  _It __heap_end = __heap;
  if (__heap == __room_end) return __heap_end;
  for (; __first != __last && __heap_end != __room_end; ++__first, void(++__heap_end)) *__heap_end = *__first;
  std::make_heap(__heap, __heap_end, __less);
  for (; __first != __last; ++__first) {
    if (__less(*__first, *__heap)) std::__sift_down(__heap, __heap_end - __heap, 0, __value_of<_In>(*__first), __less);
  }
  std::sort_heap(__heap, __heap_end, __less);
  return __heap_end;
}

// Quicksort leaves runs of this length to a last pass of insertion sort.
enum : int { __unsorted_run = 16 };

// It does not recurse, since ptxas could then not size the stack, and a thread gets only 1 KiB by default. The right
// part of a split is sorted first, so each part that waits ends where the one after it starts.
template <class _It, class _Less>
__CUKILN_CONSTEXPR20 void __sort_roughly(const _It __begin, _It __last, int __splits_left, _Less& __less) {
  // Each holds where a part starts, and in its low byte the splits that it has left. They suffice for 2^40 items.
  long __waiting[80];
  int __count = 0;
  for (_It __first = __begin;;) {
    const bool __is_long = __last - __first > __unsorted_run;
    if (__is_long && __splits_left > 0) {
      __waiting[__count++] = long(__first - __begin) << 8 | --__splits_left;
      __first = std::__split(__first, __last, __less);
      continue;
    }
    if (__is_long) std::partial_sort(__first, __last, __last, __less);
    if (__count-- == 0) return;
    __last = __first;
    __first = __begin + (__waiting[__count] >> 8);
    __splits_left = __waiting[__count] & 255;
  }
}
template <class _It, class _Less = __less_than>
__CUKILN_CONSTEXPR20 void sort(_It __first, _It __last, _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(sort);
  std::__sort_roughly(__first, __last, std::__most_splits(__last - __first), __less);
  _It __i = __last - __first > __unsorted_run ? __first + int(__unsorted_run) : __last;
  std::__insertion_sort(__first, __i, __less);
  for (; __i != __last; ++__i) std::__insert_backwards(__first, __i, __less);
}
template <class _It, class _Less = __less_than>
__CUKILN_CONSTEXPR20 void nth_element(_It __first, _It __nth, _It __last, _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(nth_element);
  if (__nth == __last) return;
  for (int __splits_left = std::__most_splits(__last - __first); __last - __first > 3; --__splits_left) {
    if (__splits_left == 0) {
      std::__select_least(__first, __nth + 1, __last, __less);
      return std::iter_swap(__first, __nth);
    }
    const _It __cut = std::__split(__first, __last, __less);
    (__cut <= __nth ? __first : __last) = __cut;
  }
  std::__insertion_sort(__first, __last, __less);
}
template <class _It, class _Less = __less_than>
__host__ void stable_sort(_It, _It, _Less = _Less());

// Sorted ranges.

template <class _It, class _Less = __less_than>
__CUKILN_CONSTEXPR20 _It is_sorted_until(_It __first, _It __last, _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(is_sorted_until);
  if (__first == __last) return __last;
  for (_It __next = __first; ++__next != __last; __first = __next) {
    if (__less(*__next, *__first)) return __next;
  }
  return __last;
}
template <class _It, class _Less = __less_than>
__CUKILN_CONSTEXPR20 bool is_sorted(_It __first, _It __last, _Less __less = _Less()) {
  return std::is_sorted_until(__first, __last, __less) == __last;
}
template <class _It, class _Tp, class _Less = __less_than>
__CUKILN_CONSTEXPR20 _It upper_bound(_It __first, _It __last, const _Tp& __value, _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(upper_bound);
  return std::__bisect(__first, __last, [&](decltype(*__first) __x) { return !__less(__value, __x); });
}
template <class _It, class _Tp, class _Less = __less_than>
__CUKILN_CONSTEXPR20 pair<_It, _It> equal_range(_It __first, _It __last, const _Tp& __value, _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(equal_range);
  __first = std::lower_bound(__first, __last, __value, __less);
  return {__first, std::upper_bound(__first, __last, __value, __less)};
}
template <class _It, class _Tp, class _Less = __less_than>
__CUKILN_CONSTEXPR20 bool binary_search(_It __first, _It __last, const _Tp& __value, _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(binary_search);
  __first = std::lower_bound(__first, __last, __value, __less);
  return __first != __last && !__less(__value, *__first);
}

template <class _In1, class _In2, class _Out, class _Less = __less_than>
__CUKILN_CONSTEXPR20 _Out merge(_In1 __first1, _In1 __last1, _In2 __first2, _In2 __last2, _Out __out,
                                _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(merge);
  for (; __first1 != __last1 && __first2 != __last2; ++__out) {
    if (__less(*__first2, *__first1))
      *__out = *__first2, void(++__first2);
    else
      *__out = *__first1, void(++__first1);
  }
  return std::copy(__first2, __last2, std::copy(__first1, __last1, __out));
}
template <class _It, class _Less = __less_than>
__host__ void inplace_merge(_It, _It, _It, _Less = _Less());

template <class _In1, class _In2, class _Less = __less_than>
__CUKILN_CONSTEXPR20 bool includes(_In1 __first1, _In1 __last1, _In2 __first2, _In2 __last2, _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(includes);
  for (; __first1 != __last1 && __first2 != __last2; ++__first1) {
    if (__less(*__first2, *__first1)) return false;
    if (!__less(*__first1, *__first2)) ++__first2;
  }
  return __first2 == __last2;
}

// An operation on sets, from whether it keeps the elements of the first alone, of the second alone, and of both.
#define __CUKILN_SET_OPERATION(_Name, _KeepsFirst, _KeepsSecond, _KeepsCommon)                          \
  template <class _In1, class _In2, class _Out, class _Less = __less_than>                              \
  __CUKILN_CONSTEXPR20 _Out _Name(_In1 __first1, _In1 __last1, _In2 __first2, _In2 __last2, _Out __out, \
                                  _Less __less = _Less()) {                                             \
    __CUKILN_NEEDS_CXX20(_Name);                                                                        \
    while (__first1 != __last1 && __first2 != __last2) {                                                \
      if (__less(*__first1, *__first2)) {                                                               \
        std::__take(__first1, __out, _KeepsFirst());                                                    \
      } else if (__less(*__first2, *__first1)) {                                                        \
        std::__take(__first2, __out, _KeepsSecond());                                                   \
      } else {                                                                                          \
        std::__take(__first1, __out, _KeepsCommon());                                                   \
        ++__first2;                                                                                     \
      }                                                                                                 \
    }                                                                                                   \
    while (_KeepsFirst::value && __first1 != __last1) std::__take(__first1, __out, _KeepsFirst());      \
    while (_KeepsSecond::value && __first2 != __last2) std::__take(__first2, __out, _KeepsSecond());    \
    return __out;                                                                                       \
  }
template <class _In, class _Out>
__CUKILN_CONSTEXPR20 void __take(_In& __in, _Out& __out, true_type) {
  *__out = *__in;
  ++__out;
  ++__in;
}
template <class _In, class _Out>
__CUKILN_CONSTEXPR20 void __take(_In& __in, _Out&, false_type) {
  ++__in;
}
__CUKILN_SET_OPERATION(set_union, true_type, true_type, true_type)
__CUKILN_SET_OPERATION(set_intersection, false_type, false_type, true_type)
__CUKILN_SET_OPERATION(set_difference, true_type, false_type, false_type)
__CUKILN_SET_OPERATION(set_symmetric_difference, true_type, true_type, false_type)

__CUKILN_END_STD
