// The algorithms of <algorithm> that find least and greatest values.
#pragma once

#include <cukiln/std/algorithm_base.h>

__CUKILN_BEGIN_STD

template <class _It, class _Less = __less_than>
__CUKILN_CONSTEXPR14 _It min_element(_It __first, _It __last, _Less __less = _Less()) {
  _It __least = __first;
  if (__first == __last) return __least;
  while (++__first != __last) {
    if (__less(*__first, *__least)) __least = __first;
  }
  return __least;
}
template <class _It, class _Less = __less_than>
__CUKILN_CONSTEXPR14 _It max_element(_It __first, _It __last, _Less __less = _Less()) {
  _It __greatest = __first;
  if (__first == __last) return __greatest;
  while (++__first != __last) {
    if (__less(*__greatest, *__first)) __greatest = __first;
  }
  return __greatest;
}

// The elements are taken two at a time, which shows when one is NaN.
template <class _It, class _Less = __less_than>
__CUKILN_CONSTEXPR14 pair<_It, _It> minmax_element(_It __first, _It __last, _Less __less = _Less()) {
  _It __least = __first;
  _It __greatest = __first;
  for (bool __is_first_pair = true; __first != __last; __is_first_pair = false) {
    _It __low = __first;
    _It __high = __first;
    if (++__first != __last) {
      (__less(*__first, *__low) ? __low : __high) = __first;
      ++__first;
    }
    if (__is_first_pair || __less(*__low, *__least)) __least = __low;
    if (__is_first_pair || !__less(*__high, *__greatest)) __greatest = __high;
  }
  return {__least, __greatest};
}

template <class _Tp, class _Less = __less_than>
__CUKILN_CONSTEXPR14 pair<_Tp, _Tp> minmax(initializer_list<_Tp> __values, _Less __less = _Less()) {
  const pair<const _Tp*, const _Tp*> __found = std::minmax_element(__values.begin(), __values.end(), __less);
  return {*__found.first, *__found.second};
}
template <class _Tp, class _Less = __less_than>
__CUKILN_CONSTEXPR14 pair<const _Tp&, const _Tp&> minmax(const _Tp& __a, const _Tp& __b, _Less __less = _Less()) {
  if (__less(__b, __a)) return {__b, __a};
  return {__a, __b};
}

__CUKILN_END_STD
