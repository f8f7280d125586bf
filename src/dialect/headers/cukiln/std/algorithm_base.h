// The other algorithms that nvcc gives with no include. Here and in the files that build on this one, a default
// argument takes the place of the overload that has no predicate.
#pragma once

#include <cukiln/std/copy.h>
#include <cukiln/std/iterator.h>
#include <cukiln/std/min_max.h>
#include <cukiln/std/utility.h>

__CUKILN_BEGIN_STD

struct __less_than {
  template <class _Tp, class _Up>
  __CUKILN_CONSTEXPR bool operator()(_Tp&& __a, _Up&& __b) const {
    return __a < __b;
  }
};
struct __equals {
  template <class _Tp, class _Up>
  __CUKILN_CONSTEXPR bool operator()(_Tp&& __a, _Up&& __b) const {
    return __a == __b;
  }
};

template <class _It1, class _It2>
__CUKILN_CONSTEXPR20 void iter_swap(_It1 __a, _It2 __b) {
  __CUKILN_NEEDS_CXX20(iter_swap);
  swap(*__a, *__b);
}
template <class _It1, class _It2>
__CUKILN_CONSTEXPR20 _It2 swap_ranges(_It1 __first1, _It1 __last1, _It2 __first2) {
  __CUKILN_NEEDS_CXX20(swap_ranges);
  for (; __first1 != __last1; ++__first1, void(++__first2)) std::iter_swap(__first1, __first2);
  return __first2;
}

// The first element of a partitioned range for which `__is_before` is false.
template <class _It, class _Predicate>
__CUKILN_CONSTEXPR14 _It __bisect(_It __first, _It __last, _Predicate __is_before) {
  for (__difference_of<_It> __count = std::distance(__first, __last); __count > 0;) {
    const __difference_of<_It> __step = __count / 2;
    _It __middle = std::next(__first, __step);
    if (__is_before(*__middle)) {
      __first = ++__middle;
      __count -= __step + 1;
    } else {
      __count = __step;
    }
  }
  return __first;
}
template <class _It, class _Tp, class _Less = __less_than>
__CUKILN_CONSTEXPR20 _It lower_bound(_It __first, _It __last, const _Tp& __value, _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(lower_bound);
  return std::__bisect(__first, __last, [&](decltype(*__first) __x) { return bool(__less(__x, __value)); });
}

template <class _It1, class _It2, class _Equal = __equals>
__CUKILN_CONSTEXPR20 pair<_It1, _It2> mismatch(_It1 __first1, _It1 __last1, _It2 __first2, _Equal __equal = _Equal()) {
  __CUKILN_NEEDS_CXX20(mismatch);
  while (__first1 != __last1 && __equal(*__first1, *__first2)) ++__first1, void(++__first2);
  return {__first1, __first2};
}
template <class _It1, class _It2, class _Equal = __equals>
__CUKILN_CONSTEXPR20 bool equal(_It1 __first1, _It1 __last1, _It2 __first2, _Equal __equal = _Equal()) {
  return std::mismatch(__first1, __last1, __first2, __equal).first == __last1;
}
#if __cplusplus >= 201402L
template <class _It1, class _It2, class _Equal = __equals>
__CUKILN_CONSTEXPR20 pair<_It1, _It2> mismatch(_It1 __first1, _It1 __last1, _It2 __first2, _It2 __last2,
                                               _Equal __equal = _Equal()) {
  __CUKILN_NEEDS_CXX20(mismatch);
  while (__first1 != __last1 && __first2 != __last2 && __equal(*__first1, *__first2)) ++__first1, void(++__first2);
  return {__first1, __first2};
}
template <class _It1, class _It2, class _Equal = __equals>
__CUKILN_CONSTEXPR20 bool equal(_It1 __first1, _It1 __last1, _It2 __first2, _It2 __last2, _Equal __equal = _Equal()) {
  __CUKILN_NEEDS_CXX20(equal);
  const pair<_It1, _It2> __ends = std::mismatch(__first1, __last1, __first2, __last2, __equal);
  return __ends.first == __last1 && __ends.second == __last2;
}
#endif

template <class _It1, class _It2, class _Less = __less_than>
__CUKILN_CONSTEXPR20 bool lexicographical_compare(_It1 __first1, _It1 __last1, _It2 __first2, _It2 __last2,
                                                  _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(lexicographical_compare);
  for (; __first1 != __last1 && __first2 != __last2; ++__first1, void(++__first2)) {
    if (__less(*__first1, *__first2)) return true;
    if (__less(*__first2, *__first1)) return false;
  }
  return __first2 != __last2;
}
#if __cplusplus >= 202002L
template <class _It1, class _It2, class _Compare = compare_three_way>
__CUKILN_CONSTEXPR auto lexicographical_compare_three_way(_It1 __first1, _It1 __last1, _It2 __first2, _It2 __last2,
                                                          _Compare __compare = _Compare())
    -> decltype(__compare(*__first1, *__first2)) {
  for (; __first1 != __last1 && __first2 != __last2; ++__first1, void(++__first2)) {
    if (const auto __here = __compare(*__first1, *__first2); __here != 0) return __here;
  }
  return (__first1 != __last1) <=> (__first2 != __last2);
}
#endif

template <class _It1, class _It2, class _Equal = __equals>
__CUKILN_CONSTEXPR20 bool is_permutation(_It1 __first1, _It1 __last1, _It2 __first2, _Equal __equal = _Equal()) {
  __CUKILN_NEEDS_CXX20(is_permutation);
  for (_It1 __one = __first1; __one != __last1; ++__one) {
    ptrdiff_t __here = 0;
    ptrdiff_t __there = 0;
    _It2 __b = __first2;
    for (_It1 __a = __first1; __a != __last1; ++__a, void(++__b)) {
      __here += bool(__equal(*__a, *__one));
      __there += bool(__equal(*__b, *__one));
    }
    if (__there == 0 || __here != __there) return false;
  }
  return true;
}

__CUKILN_END_STD
