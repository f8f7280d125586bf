// <numeric>. Sums are formed in libstdc++'s order, so that they round alike.
#pragma once

#include <cukiln/std/iterator.h>
#if __cplusplus >= 202002L
#include <cukiln/std/limits.h>
#endif

__CUKILN_BEGIN_STD

#define __CUKILN_ARITHMETIC(_Name, _Operator)                                        \
  struct _Name {                                                                     \
    template <class _Tp, class _Up>                                                  \
    __CUKILN_CONSTEXPR auto operator()(_Tp&& __a, _Up&& __b) const                   \
        __CUKILN_RETURNS(static_cast<_Tp&&>(__a) _Operator static_cast<_Up&&>(__b)); \
  };
__CUKILN_ARITHMETIC(__adding, +)
__CUKILN_ARITHMETIC(__subtracting, -)
__CUKILN_ARITHMETIC(__multiplying, *)

template <class _It, class _Tp>
__CUKILN_CONSTEXPR20 void iota(_It __first, _It __last, _Tp __value) {
  __CUKILN_NEEDS_CXX20(iota);
  for (; __first != __last; ++__first, void(++__value)) *__first = __value;
}
template <class _In, class _Tp, class _Add = __adding>
__CUKILN_CONSTEXPR20 _Tp accumulate(_In __first, _In __last, _Tp __sum, _Add __add = _Add()) {
  __CUKILN_NEEDS_CXX20(accumulate);
  for (; __first != __last; ++__first) __sum = __add(std::move(__sum), *__first);
  return __sum;
}
template <class _In1, class _In2, class _Tp, class _Add = __adding, class _Multiply = __multiplying>
__CUKILN_CONSTEXPR20 _Tp inner_product(_In1 __first1, _In1 __last1, _In2 __first2, _Tp __sum, _Add __add = _Add(),
                                       _Multiply __multiply = _Multiply()) {
  __CUKILN_NEEDS_CXX20(inner_product);
  for (; __first1 != __last1; ++__first1, void(++__first2))
    __sum = __add(std::move(__sum), __multiply(*__first1, *__first2));
  return __sum;
}
template <class _In, class _Out, class _Add = __adding>
__CUKILN_CONSTEXPR20 _Out partial_sum(_In __first, _In __last, _Out __out, _Add __add = _Add()) {
  __CUKILN_NEEDS_CXX20(partial_sum);
  if (__first == __last) return __out;
  __value_of<_In> __sum = *__first;
  for (*__out = __sum; ++__first != __last; *++__out = __sum) __sum = __add(std::move(__sum), *__first);
  return ++__out;
}
template <class _In, class _Out, class _Subtract = __subtracting>
__CUKILN_CONSTEXPR20 _Out adjacent_difference(_In __first, _In __last, _Out __out, _Subtract __subtract = _Subtract()) {
  __CUKILN_NEEDS_CXX20(adjacent_difference);
  if (__first == __last) return __out;
  __value_of<_In> __previous = *__first;
  for (*__out = __previous; ++__first != __last;) {
    __value_of<_In> __current = *__first;
    *++__out = __subtract(__current, std::move(__previous));
    __previous = std::move(__current);
  }
  return ++__out;
}

#if __cplusplus >= 201703L
struct __unchanged {
  template <class _Tp>
  __CUKILN_CONSTEXPR _Tp&& operator()(_Tp&& __x) const {
    return static_cast<_Tp&&>(__x);
  }
};

// Adds up `__term(i...)` for the iterators `i` as they advance together. Where all have random access, each four terms
// are first added in pairs.
template <class _Tp, class _Add, class _Term, class _In, class... _Others>
__CUKILN_CONSTEXPR20 _Tp __reduce(_Tp __sum, _Add& __add, _Term __term, _In __first, _In __last, _Others... __others) {
  if constexpr (is_base_of_v<random_access_iterator_tag,
                             common_type_t<__category_of<_In>, __category_of<_Others>...>>) {
    for (; __last - __first >= 4; __first += 4, ((__others += 4), ...)) {
      _Tp __left = __add(__term(__first[0], __others[0]...), __term(__first[1], __others[1]...));
      _Tp __right = __add(__term(__first[2], __others[2]...), __term(__first[3], __others[3]...));
      _Tp __both = __add(__left, __right);
      __sum = __add(__sum, __both);
    }
  }
  for (; __first != __last; ++__first, (void(++__others), ...)) __sum = __add(__sum, __term(*__first, *__others...));
  return __sum;
}
template <class _In, class _Tp = __value_of<_In>, class _Add = __adding>
__CUKILN_CONSTEXPR20 _Tp reduce(_In __first, _In __last, _Tp __sum = _Tp(), _Add __add = _Add()) {
  __CUKILN_NEEDS_CXX20(reduce);
  return std::__reduce(std::move(__sum), __add, __unchanged(), __first, __last);
}
template <class _In, class _Tp, class _Add, class _Term>
__CUKILN_CONSTEXPR20 _Tp transform_reduce(_In __first, _In __last, _Tp __sum, _Add __add, _Term __term) {
  __CUKILN_NEEDS_CXX20(transform_reduce);
  return std::__reduce(std::move(__sum), __add, __term, __first, __last);
}
template <class _In1, class _In2, class _Tp, class _Add, class _Term>
__CUKILN_CONSTEXPR20 _Tp transform_reduce(_In1 __first1, _In1 __last1, _In2 __first2, _Tp __sum, _Add __add,
                                          _Term __term) {
  __CUKILN_NEEDS_CXX20(transform_reduce);
  return std::__reduce(std::move(__sum), __add, __term, __first1, __last1, __first2);
}
template <class _In1, class _In2, class _Tp>
__CUKILN_CONSTEXPR20 _Tp transform_reduce(_In1 __first1, _In1 __last1, _In2 __first2, _Tp __sum) {
  return std::transform_reduce(__first1, __last1, __first2, std::move(__sum), __adding(), __multiplying());
}

template <class _In, class _Out, class _Tp, class _Add, class _Term>
__CUKILN_CONSTEXPR20 _Out transform_exclusive_scan(_In __first, _In __last, _Out __out, _Tp __sum, _Add __add,
                                                   _Term __term) {
  __CUKILN_NEEDS_CXX20(transform_exclusive_scan);
  for (; __first != __last; ++__first, void(++__out)) {
    _Tp __before = __sum;
    __sum = __add(__sum, __term(*__first));
    *__out = std::move(__before);
  }
  return __out;
}
template <class _In, class _Out, class _Add, class _Term, class _Tp>
__CUKILN_CONSTEXPR20 _Out transform_inclusive_scan(_In __first, _In __last, _Out __out, _Add __add, _Term __term,
                                                   _Tp __sum) {
  __CUKILN_NEEDS_CXX20(transform_inclusive_scan);
  for (; __first != __last; ++__first, void(++__out)) *__out = __sum = __add(__sum, __term(*__first));
  return __out;
}
template <class _In, class _Out, class _Add, class _Term>
__CUKILN_CONSTEXPR20 _Out transform_inclusive_scan(_In __first, _In __last, _Out __out, _Add __add, _Term __term) {
  __CUKILN_NEEDS_CXX20(transform_inclusive_scan);
  if (__first == __last) return __out;
  auto __sum = __term(*__first);
  *__out = __sum;
  return std::transform_inclusive_scan(++__first, __last, ++__out, __add, __term, std::move(__sum));
}
template <class _In, class _Out, class _Tp, class _Add = __adding>
__CUKILN_CONSTEXPR20 _Out exclusive_scan(_In __first, _In __last, _Out __out, _Tp __sum, _Add __add = _Add()) {
  return std::transform_exclusive_scan(__first, __last, __out, std::move(__sum), __add, __unchanged());
}
template <class _In, class _Out, class _Add = __adding>
__CUKILN_CONSTEXPR20 _Out inclusive_scan(_In __first, _In __last, _Out __out, _Add __add = _Add()) {
  return std::transform_inclusive_scan(__first, __last, __out, __add, __unchanged());
}
template <class _In, class _Out, class _Add, class _Tp>
__CUKILN_CONSTEXPR20 _Out inclusive_scan(_In __first, _In __last, _Out __out, _Add __add, _Tp __sum) {
  return std::transform_inclusive_scan(__first, __last, __out, __add, __unchanged(), std::move(__sum));
}

template <class _Common, class _Tp>
__CUKILN_CONSTEXPR make_unsigned_t<_Common> __magnitude(_Tp __x) noexcept {
  static_assert(is_integral_v<_Tp> && !is_same_v<_Tp, bool>, "std::gcd and std::lcm take integers");
  const make_unsigned_t<_Common> __bits = __x;
  return __x > 0 ? __bits : 0 - __bits;
}
template <class _Tp, class _Up>
__CUKILN_CONSTEXPR common_type_t<_Tp, _Up> gcd(_Tp __x, _Up __y) noexcept {
  auto __a = std::__magnitude<common_type_t<_Tp, _Up>>(__x);
  auto __b = std::__magnitude<common_type_t<_Tp, _Up>>(__y);
  while (__b != 0) {
    const auto __remainder = __a % __b;
    __a = __b;
    __b = __remainder;
  }
  return __a;
}
template <class _Tp, class _Up>
__CUKILN_CONSTEXPR common_type_t<_Tp, _Up> lcm(_Tp __x, _Up __y) noexcept {
  using _Common = common_type_t<_Tp, _Up>;
  if (__x == 0 || __y == 0) return 0;
  return std::__magnitude<_Common>(__x) / std::gcd(__x, __y) * std::__magnitude<_Common>(__y);
}
#endif

#if __cplusplus >= 202002L
template <class _Tp>
__CUKILN_CONSTEXPR enable_if_t<is_arithmetic_v<_Tp> && !is_same_v<_Tp, bool>, _Tp> midpoint(_Tp __a, _Tp __b) noexcept {
  if constexpr (is_integral_v<_Tp>) {
    using _Bits = make_unsigned_t<_Tp>;
    if (__a > __b) return __a - _Tp(_Bits(_Bits(__a) - _Bits(__b)) / 2);
    return __a + _Tp(_Bits(_Bits(__b) - _Bits(__a)) / 2);
  } else {
    const auto __is_within = [](_Tp __x, _Tp __bound) { return -__bound <= __x && __x <= __bound; };
    const auto __is_tiny = [](_Tp __x) { return (__x < 0 ? -__x : __x) < numeric_limits<_Tp>::min() * 2; };
    constexpr _Tp __half_max = numeric_limits<_Tp>::max() / 2;
    if (__is_within(__a, __half_max) && __is_within(__b, __half_max)) return (__a + __b) / 2;
    if (__is_tiny(__a)) return __a + __b / 2;
    if (__is_tiny(__b)) return __a / 2 + __b;
    return __a / 2 + __b / 2;
  }
}
template <class _Tp>
__CUKILN_CONSTEXPR enable_if_t<is_object_v<_Tp>, _Tp*> midpoint(_Tp* __a, _Tp* __b) noexcept {
  return __a + (__b - __a) / 2;
}
#endif

__CUKILN_END_STD
