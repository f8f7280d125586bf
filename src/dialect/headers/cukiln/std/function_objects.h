// `plus`, `less` and their like, with the adaptors that C++17 and C++20 removed and libstdc++ keeps.
#pragma once

#include <cukiln/std/type_traits.h>

__CUKILN_BEGIN_STD

template <class _Argument, class _Result>
struct unary_function {
  using argument_type = _Argument;
  using result_type = _Result;
};
template <class _First, class _Second, class _Result>
struct binary_function {
  using first_argument_type = _First;
  using second_argument_type = _Second;
  using result_type = _Result;
};

#define __CUKILN_BINARY_OBJECT(_Name, _Operator, _Result)                                                       \
  template <class _Tp = void>                                                                                   \
  struct _Name : binary_function<_Tp, _Tp, _Result> {                                                           \
    __CUKILN_CONSTEXPR14 _Result operator()(const _Tp& __a, const _Tp& __b) const { return __a _Operator __b; } \
  };                                                                                                            \
  template <>                                                                                                   \
  struct _Name<void> {                                                                                          \
    using is_transparent = void;                                                                                \
    template <class _Tp, class _Up>                                                                             \
    __CUKILN_CONSTEXPR auto operator()(_Tp&& __a, _Up&& __b) const                                              \
        __CUKILN_RETURNS((static_cast<_Tp&&>(__a) _Operator static_cast<_Up&&>(__b)));                          \
  };
#define __CUKILN_UNARY_OBJECT(_Name, _Operator, _Result)                                                     \
  template <class _Tp = void>                                                                                \
  struct _Name : unary_function<_Tp, _Result> {                                                              \
    __CUKILN_CONSTEXPR14 _Result operator()(const _Tp& __x) const { return _Operator __x; }                  \
  };                                                                                                         \
  template <>                                                                                                \
  struct _Name<void> {                                                                                       \
    using is_transparent = void;                                                                             \
    template <class _Tp>                                                                                     \
    __CUKILN_CONSTEXPR auto operator()(_Tp&& __x) const __CUKILN_RETURNS(_Operator static_cast<_Tp&&>(__x)); \
  };
__CUKILN_BINARY_OBJECT(plus, +, _Tp)
__CUKILN_BINARY_OBJECT(minus, -, _Tp)
__CUKILN_BINARY_OBJECT(multiplies, *, _Tp)
__CUKILN_BINARY_OBJECT(divides, /, _Tp)
__CUKILN_BINARY_OBJECT(modulus, %, _Tp)
__CUKILN_BINARY_OBJECT(bit_and, &, _Tp)
__CUKILN_BINARY_OBJECT(bit_or, |, _Tp)
__CUKILN_BINARY_OBJECT(bit_xor, ^, _Tp)
__CUKILN_BINARY_OBJECT(equal_to, ==, bool)
__CUKILN_BINARY_OBJECT(not_equal_to, !=, bool)
__CUKILN_BINARY_OBJECT(less, <, bool)
__CUKILN_BINARY_OBJECT(greater, >, bool)
__CUKILN_BINARY_OBJECT(less_equal, <=, bool)
__CUKILN_BINARY_OBJECT(greater_equal, >=, bool)
__CUKILN_BINARY_OBJECT(logical_and, &&, bool)
__CUKILN_BINARY_OBJECT(logical_or, ||, bool)
__CUKILN_UNARY_OBJECT(negate, -, _Tp)
__CUKILN_UNARY_OBJECT(bit_not, ~, _Tp)
__CUKILN_UNARY_OBJECT(logical_not, !, bool)

template <class _Fn>
class unary_negate : public unary_function<typename _Fn::argument_type, bool> {
  _Fn __f;

 public:
  __CUKILN_CONSTEXPR14 explicit unary_negate(const _Fn& __predicate) : __f(__predicate) {}
  __CUKILN_CONSTEXPR14 bool operator()(const typename _Fn::argument_type& __x) const { return !__f(__x); }
};
template <class _Fn>
class binary_negate
    : public binary_function<typename _Fn::first_argument_type, typename _Fn::second_argument_type, bool> {
  _Fn __f;

 public:
  __CUKILN_CONSTEXPR14 explicit binary_negate(const _Fn& __predicate) : __f(__predicate) {}
  __CUKILN_CONSTEXPR14 bool operator()(const typename _Fn::first_argument_type& __a,
                                       const typename _Fn::second_argument_type& __b) const {
    return !__f(__a, __b);
  }
};
template <class _Fn>
__CUKILN_CONSTEXPR14 unary_negate<_Fn> not1(const _Fn& __predicate) {
  return unary_negate<_Fn>(__predicate);
}
template <class _Fn>
__CUKILN_CONSTEXPR14 binary_negate<_Fn> not2(const _Fn& __predicate) {
  return binary_negate<_Fn>(__predicate);
}

template <class>
class binder1st;
template <class>
class binder2nd;

__CUKILN_END_STD
