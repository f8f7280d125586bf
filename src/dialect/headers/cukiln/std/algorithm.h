// The algorithms of <algorithm> that search or rearrange a range that need not be sorted.
#pragma once

#include <cukiln/std/algorithm_base.h>

__CUKILN_BEGIN_STD

// Searching.

template <class _It, class _Predicate>
__CUKILN_CONSTEXPR20 _It find_if(_It __first, _It __last, _Predicate __holds) {
  __CUKILN_NEEDS_CXX20(find_if);
  while (__first != __last && !__holds(*__first)) ++__first;
  return __first;
}
template <class _It, class _Predicate>
__CUKILN_CONSTEXPR20 _It find_if_not(_It __first, _It __last, _Predicate __holds) {
  __CUKILN_NEEDS_CXX20(find_if_not);
  while (__first != __last && __holds(*__first)) ++__first;
  return __first;
}
template <class _Tp>
struct __equal_to_value {
  const _Tp& __value;
  template <class _Up>
  __CUKILN_CONSTEXPR bool operator()(_Up&& __x) const {
    return __x == __value;
  }
};
template <class _It, class _Tp>
__CUKILN_CONSTEXPR20 _It find(_It __first, _It __last, const _Tp& __value) {
  return std::find_if(__first, __last, __equal_to_value<_Tp>{__value});
}
template <class _It, class _Predicate>
__CUKILN_CONSTEXPR20 bool all_of(_It __first, _It __last, _Predicate __holds) {
  return std::find_if_not(__first, __last, __holds) == __last;
}
template <class _It, class _Predicate>
__CUKILN_CONSTEXPR20 bool any_of(_It __first, _It __last, _Predicate __holds) {
  return std::find_if(__first, __last, __holds) != __last;
}
template <class _It, class _Predicate>
__CUKILN_CONSTEXPR20 bool none_of(_It __first, _It __last, _Predicate __holds) {
  return !std::any_of(__first, __last, __holds);
}
template <class _It, class _Predicate>
__CUKILN_CONSTEXPR20 __difference_of<_It> count_if(_It __first, _It __last, _Predicate __holds) {
  __CUKILN_NEEDS_CXX20(count_if);
  __difference_of<_It> __count = 0;
  for (; __first != __last; ++__first) __count += bool(__holds(*__first));
  return __count;
}
template <class _It, class _Tp>
__CUKILN_CONSTEXPR20 __difference_of<_It> count(_It __first, _It __last, const _Tp& __value) {
  return std::count_if(__first, __last, __equal_to_value<_Tp>{__value});
}
template <class _It, class _Equal = __equals>
__CUKILN_CONSTEXPR20 _It adjacent_find(_It __first, _It __last, _Equal __equal = _Equal()) {
  __CUKILN_NEEDS_CXX20(adjacent_find);
  if (__first == __last) return __last;
  for (_It __next = __first; ++__next != __last; __first = __next) {
    if (__equal(*__first, *__next)) return __first;
  }
  return __last;
}
template <class _It1, class _It2, class _Equal = __equals>
__CUKILN_CONSTEXPR20 _It1 find_first_of(_It1 __first1, _It1 __last1, _It2 __first2, _It2 __last2,
                                        _Equal __equal = _Equal()) {
  __CUKILN_NEEDS_CXX20(find_first_of);
  for (; __first1 != __last1; ++__first1) {
    for (_It2 __i = __first2; __i != __last2; ++__i) {
      if (__equal(*__first1, *__i)) return __first1;
    }
  }
  return __last1;
}
template <class _It1, class _It2, class _Equal = __equals>
__CUKILN_CONSTEXPR20 _It1 search(_It1 __first1, _It1 __last1, _It2 __first2, _It2 __last2, _Equal __equal = _Equal()) {
  __CUKILN_NEEDS_CXX20(search);
  for (;; ++__first1) {
    _It1 __a = __first1;
    _It2 __b = __first2;
    while (__a != __last1 && __b != __last2 && __equal(*__a, *__b)) ++__a, void(++__b);
    if (__b == __last2) return __first1;
    if (__a == __last1) return __last1;
  }
}
template <class _It1, class _It2, class _Equal = __equals>
__CUKILN_CONSTEXPR20 _It1 find_end(_It1 __first1, _It1 __last1, _It2 __first2, _It2 __last2,
                                   _Equal __equal = _Equal()) {
  __CUKILN_NEEDS_CXX20(find_end);
  _It1 __latest = __last1;
  if (__first2 == __last2) return __latest;
  for (; (__first1 = std::search(__first1, __last1, __first2, __last2, __equal)) != __last1; ++__first1)
    __latest = __first1;
  return __latest;
}
template <class _It, class _Size, class _Tp, class _Equal = __equals>
__CUKILN_CONSTEXPR20 _It search_n(_It __first, _It __last, _Size __count, const _Tp& __value,
                                  _Equal __equal = _Equal()) {
  __CUKILN_NEEDS_CXX20(search_n);
  _It __start = __first;
  for (ptrdiff_t __run = 0; __run < ptrdiff_t(__count);) {
    if (__first == __last) return __last;
    __run = __equal(*__first, __value) ? __run + 1 : 0;
    ++__first;
    if (__run == 0) __start = __first;
  }
  return __start;
}
#if __cplusplus >= 201402L
template <class _It1, class _It2, class _Equal = __equals>
__CUKILN_CONSTEXPR20 bool is_permutation(_It1 __first1, _It1 __last1, _It2 __first2, _It2 __last2,
                                         _Equal __equal = _Equal()) {
  __CUKILN_NEEDS_CXX20(is_permutation);
  return std::distance(__first1, __last1) == std::distance(__first2, __last2) &&
         std::is_permutation(__first1, __last1, __first2, __equal);
}
#endif

// Writing.

template <class _It, class _Fn>
__CUKILN_CONSTEXPR20 _Fn for_each(_It __first, _It __last, _Fn __f) {
  __CUKILN_NEEDS_CXX20(for_each);
  for (; __first != __last; ++__first) __f(*__first);
  return __f;
}
#if __cplusplus >= 201703L
template <class _It, class _Size, class _Fn>
__CUKILN_CONSTEXPR20 _It for_each_n(_It __first, _Size __count, _Fn __f) {
  __CUKILN_NEEDS_CXX20(for_each_n);
  for (ptrdiff_t __left = __count; __left > 0; --__left, void(++__first)) __f(*__first);
  return __first;
}
#endif
template <class _In, class _Size, class _Out>
__CUKILN_CONSTEXPR20 _Out copy_n(_In __first, _Size __count, _Out __out) {
  __CUKILN_NEEDS_CXX20(copy_n);
  for (ptrdiff_t __left = __count; __left > 0; ++__out) {
    *__out = *__first;
    if (--__left > 0) ++__first;
  }
  return __out;
}
template <class _In, class _Out, class _Predicate>
__CUKILN_CONSTEXPR20 _Out copy_if(_In __first, _In __last, _Out __out, _Predicate __holds) {
  __CUKILN_NEEDS_CXX20(copy_if);
  for (; __first != __last; ++__first) {
    if (__holds(*__first)) *__out = *__first, void(++__out);
  }
  return __out;
}
template <class _In, class _Out, class _Fn>
__CUKILN_CONSTEXPR20 _Out transform(_In __first, _In __last, _Out __out, _Fn __f) {
  __CUKILN_NEEDS_CXX20(transform);
  for (; __first != __last; ++__first, void(++__out)) *__out = __f(*__first);
  return __out;
}
template <class _In1, class _In2, class _Out, class _Fn>
__CUKILN_CONSTEXPR20 _Out transform(_In1 __first1, _In1 __last1, _In2 __first2, _Out __out, _Fn __f) {
  __CUKILN_NEEDS_CXX20(transform);
  for (; __first1 != __last1; ++__first1, void(++__first2), void(++__out)) *__out = __f(*__first1, *__first2);
  return __out;
}
template <class _Out, class _Fn>
__CUKILN_CONSTEXPR20 void generate(_Out __first, _Out __last, _Fn __f) {
  __CUKILN_NEEDS_CXX20(generate);
  for (; __first != __last; ++__first) *__first = __f();
}
template <class _Out, class _Size, class _Fn>
__CUKILN_CONSTEXPR20 _Out generate_n(_Out __out, _Size __count, _Fn __f) {
  __CUKILN_NEEDS_CXX20(generate_n);
  for (ptrdiff_t __left = __count; __left > 0; --__left, void(++__out)) *__out = __f();
  return __out;
}
template <class _It, class _Predicate, class _Tp>
__CUKILN_CONSTEXPR20 void replace_if(_It __first, _It __last, _Predicate __holds, const _Tp& __new) {
  __CUKILN_NEEDS_CXX20(replace_if);
  for (; __first != __last; ++__first) {
    if (__holds(*__first)) *__first = __new;
  }
}
template <class _It, class _Tp>
__CUKILN_CONSTEXPR20 void replace(_It __first, _It __last, const _Tp& __old, const _Tp& __new) {
  std::replace_if(__first, __last, __equal_to_value<_Tp>{__old}, __new);
}
template <class _In, class _Out, class _Predicate, class _Tp>
__CUKILN_CONSTEXPR20 _Out replace_copy_if(_In __first, _In __last, _Out __out, _Predicate __holds, const _Tp& __new) {
  __CUKILN_NEEDS_CXX20(replace_copy_if);
  for (; __first != __last; ++__first, void(++__out)) {
    if (__holds(*__first))
      *__out = __new;
    else
      *__out = *__first;
  }
  return __out;
}
template <class _In, class _Out, class _Tp>
__CUKILN_CONSTEXPR20 _Out replace_copy(_In __first, _In __last, _Out __out, const _Tp& __old, const _Tp& __new) {
  return std::replace_copy_if(__first, __last, __out, __equal_to_value<_Tp>{__old}, __new);
}

// Removing.

template <class _It, class _Predicate>
__CUKILN_CONSTEXPR20 _It remove_if(_It __first, _It __last, _Predicate __holds) {
  __CUKILN_NEEDS_CXX20(remove_if);
  _It __out = __first = std::find_if(__first, __last, __holds);
  if (__first == __last) return __out;
  while (++__first != __last) {
    if (!__holds(*__first)) *__out = std::move(*__first), void(++__out);
  }
  return __out;
}
template <class _It, class _Tp>
__CUKILN_CONSTEXPR20 _It remove(_It __first, _It __last, const _Tp& __value) {
  return std::remove_if(__first, __last, __equal_to_value<_Tp>{__value});
}
template <class _In, class _Out, class _Predicate>
__CUKILN_CONSTEXPR20 _Out remove_copy_if(_In __first, _In __last, _Out __out, _Predicate __holds) {
  return std::copy_if(__first, __last, __out, [&](decltype(*__first) __x) { return !__holds(__x); });
}
template <class _In, class _Out, class _Tp>
__CUKILN_CONSTEXPR20 _Out remove_copy(_In __first, _In __last, _Out __out, const _Tp& __value) {
  return std::remove_copy_if(__first, __last, __out, __equal_to_value<_Tp>{__value});
}
template <class _It, class _Equal = __equals>
__CUKILN_CONSTEXPR20 _It unique(_It __first, _It __last, _Equal __equal = _Equal()) {
  __CUKILN_NEEDS_CXX20(unique);
  _It __kept = __first = std::adjacent_find(__first, __last, __equal);
  if (__first == __last) return __last;
  for (++__first; ++__first != __last;) {
    if (!__equal(*__kept, *__first)) *++__kept = std::move(*__first);
  }
  return ++__kept;
}
template <class _In, class _Out, class _Equal = __equals>
__CUKILN_CONSTEXPR20 _Out unique_copy(_In __first, _In __last, _Out __out, _Equal __equal = _Equal()) {
  __CUKILN_NEEDS_CXX20(unique_copy);
  while (__first != __last) {
    __value_of<_In> __kept = *__first;
    *__out = __kept;
    ++__out;
    do ++__first;
    while (__first != __last && __equal(__kept, *__first));
  }
  return __out;
}

// Reordering.

template <class _It>
__CUKILN_CONSTEXPR20 void reverse(_It __first, _It __last) {
  __CUKILN_NEEDS_CXX20(reverse);
  for (; __first != __last && __first != --__last; ++__first) std::iter_swap(__first, __last);
}
template <class _In, class _Out>
__CUKILN_CONSTEXPR20 _Out reverse_copy(_In __first, _In __last, _Out __out) {
  __CUKILN_NEEDS_CXX20(reverse_copy);
  for (; __first != __last; ++__out) *__out = *--__last;
  return __out;
}
template <class _It>
__CUKILN_CONSTEXPR20 _It rotate(_It __first, _It __middle, _It __last) {
  __CUKILN_NEEDS_CXX20(rotate);
  const _It __result = std::next(__first, std::distance(__middle, __last));
  for (_It __next = __middle; __first != __next && __middle != __last;) {
    std::iter_swap(__first++, __next++);
    if (__next == __last)
      __next = __middle;
    else if (__first == __middle)
      __middle = __next;
  }
  return __result;
}
template <class _In, class _Out>
__CUKILN_CONSTEXPR20 _Out rotate_copy(_In __first, _In __middle, _In __last, _Out __out) {
  return std::copy(__first, __middle, std::copy(__middle, __last, __out));
}

template <class _It, class _Less = __less_than>
__CUKILN_CONSTEXPR20 bool next_permutation(_It __first, _It __last, _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(next_permutation);
  if (__first == __last) return false;
  for (_It __tail = std::prev(__last); __tail != __first; --__tail) {
    const _It __pivot = std::prev(__tail);
    if (!__less(*__pivot, *__tail)) continue;
    _It __successor = std::prev(__last);
    while (!__less(*__pivot, *__successor)) --__successor;
    std::iter_swap(__pivot, __successor);
    std::reverse(__tail, __last);
    return true;
  }
  std::reverse(__first, __last);
  return false;
}
template <class _It, class _Less = __less_than>
__CUKILN_CONSTEXPR20 bool prev_permutation(_It __first, _It __last, _Less __less = _Less()) {
  __CUKILN_NEEDS_CXX20(prev_permutation);
  using _Element = decltype(*__first);
  return std::next_permutation(__first, __last, [&](_Element __a, _Element __b) { return bool(__less(__b, __a)); });
}

// Partitions. The order within each part is libstdc++'s, which depends on the kind of iterator.

template <class _It, class _Predicate>
__CUKILN_CONSTEXPR20 _It __partition(_It __first, _It __last, _Predicate __holds, forward_iterator_tag) {
  __first = std::find_if_not(__first, __last, __holds);
  if (__first == __last) return __first;
  for (_It __next = __first; ++__next != __last;) {
    if (__holds(*__next)) std::iter_swap(__first++, __next);
  }
  return __first;
}
template <class _It, class _Predicate>
__CUKILN_CONSTEXPR20 _It __partition(_It __first, _It __last, _Predicate __holds, bidirectional_iterator_tag) {
  for (;; ++__first) {
    while (__first != __last && __holds(*__first)) ++__first;
    do {
      if (__first == __last || __first == --__last) return __first;
    } while (!__holds(*__last));
    std::iter_swap(__first, __last);
  }
}
template <class _It, class _Predicate>
__CUKILN_CONSTEXPR20 _It partition(_It __first, _It __last, _Predicate __holds) {
  __CUKILN_NEEDS_CXX20(partition);
  return std::__partition(__first, __last, __holds, __category_of<_It>());
}
template <class _In, class _Out1, class _Out2, class _Predicate>
__CUKILN_CONSTEXPR20 pair<_Out1, _Out2> partition_copy(_In __first, _In __last, _Out1 __yes, _Out2 __no,
                                                       _Predicate __holds) {
  __CUKILN_NEEDS_CXX20(partition_copy);
  for (; __first != __last; ++__first) {
    if (__holds(*__first))
      *__yes = *__first, void(++__yes);
    else
      *__no = *__first, void(++__no);
  }
  return {__yes, __no};
}
template <class _It, class _Predicate>
__CUKILN_CONSTEXPR20 bool is_partitioned(_It __first, _It __last, _Predicate __holds) {
  __CUKILN_NEEDS_CXX20(is_partitioned);
  __first = std::find_if_not(__first, __last, __holds);
  return __first == __last || std::none_of(++__first, __last, __holds);
}
template <class _It, class _Predicate>
__CUKILN_CONSTEXPR20 _It partition_point(_It __first, _It __last, _Predicate __holds) {
  __CUKILN_NEEDS_CXX20(partition_point);
  return std::__bisect(__first, __last, __holds);
}

// No standard makes these `constexpr`.

template <class _It, class _Predicate>
__host__ _It stable_partition(_It, _It, _Predicate);
template <class _It, class _Engine>
__host__ void shuffle(_It, _It, _Engine&&);
template <class _It, class... _Engine>
__host__ void random_shuffle(_It, _It, _Engine&&...);
#if __cplusplus >= 201703L
template <class _In, class _Out, class _Size, class _Engine>
__host__ _Out sample(_In, _In, _Out, _Size, _Engine&&);
#endif

__CUKILN_END_STD
