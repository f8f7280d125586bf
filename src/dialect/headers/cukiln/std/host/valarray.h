// <valarray>.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

template <class _Tp>
class valarray {
  __CUKILN_MOVABLE(valarray, 16)
  __CUKILN_MAY_LACK(valarray)
  using value_type = _Tp;
  __host__ explicit valarray(size_t);
  __host__ valarray(const _Tp&, size_t);
  __host__ valarray(const _Tp*, size_t);
  __host__ valarray(initializer_list<_Tp>);
  __host__ valarray& operator=(const _Tp&);
  __host__ _Tp& operator[](size_t) noexcept;
  __host__ const _Tp& operator[](size_t) const noexcept;
  __CUKILN_LACKS(size, resize, swap, sum, min, max, shift, cshift)
  __CUKILN_LACKS(apply)
};

// Its operators give types that are not declared here.
#define __CUKILN_VALARRAY_UNARY(_Sign)                           \
  template <class _Tp, bool = __lacking<valarray<_Tp>>::__value> \
  __host__ void operator _Sign(const valarray<_Tp>&);
#define __CUKILN_VALARRAY_BINARY(_Sign)                                        \
  template <class _Tp, class _Other, bool = __lacking<valarray<_Tp>>::__value> \
  __host__ void operator _Sign(const valarray<_Tp>&, const _Other&);           \
  template <class _Tp, bool = __lacking<valarray<_Tp>>::__value>               \
  __host__ void operator _Sign(const typename __same<_Tp>::type&, const valarray<_Tp>&);
// clang-format off
__CUKILN_EACH(__CUKILN_VALARRAY_UNARY, +, -, ~, !)
__CUKILN_EACH(__CUKILN_VALARRAY_BINARY, +, -, *, /, %, &, |, ^)
__CUKILN_EACH(__CUKILN_VALARRAY_BINARY, +=, -=, *=, /=, %=, &=, |=, ^=)
__CUKILN_EACH(__CUKILN_VALARRAY_BINARY, <<, >>, <<=, >>=, &&, ||)
__CUKILN_EACH(__CUKILN_VALARRAY_BINARY, ==, !=, <, >, <=, >=)
// clang-format on

template <class>
struct __is_valarray : false_type {};
template <class _Tp>
struct __is_valarray<valarray<_Tp>> : true_type {};
#define __CUKILN_LACKS_FOR_VALARRAY(_Name) __CUKILN_LACKS_FUNCTION_OF(__is_valarray, _Name)
// clang-format off
__CUKILN_EACH(__CUKILN_LACKS_FOR_VALARRAY, begin, end, abs, exp, log, log10, pow, sqrt)
__CUKILN_EACH(__CUKILN_LACKS_FOR_VALARRAY, sin, cos, tan, asin, acos, atan, atan2, sinh)
__CUKILN_EACH(__CUKILN_LACKS_FOR_VALARRAY, cosh, tanh)
// clang-format on

__CUKILN_END_STD
