// <utility>.
#pragma once

#include <cukiln/std/tuple_traits.h>
#include <cukiln/std/type_traits.h>
#if __cplusplus >= 202002L
#include <cukiln/std/compare.h>
#endif

__CUKILN_BEGIN_STD

template <size_t _Index, class... _Types>
struct __nth {};
template <class _First, class... _Rest>
struct __nth<0, _First, _Rest...> : __same<_First> {};
template <size_t _Index, class _First, class... _Rest>
struct __nth<_Index, _First, _Rest...> : __nth<_Index - 1, _Rest...> {};

// The position of a type that occurs once in a list.
template <class _Tp, class... _Types>
struct __position {};
template <class _Tp, class... _Rest>
struct __position<_Tp, _Tp, _Rest...> : integral_constant<size_t, 0> {
  static_assert(!__some<is_same<_Tp, _Rest>...>::value, "the type must occur exactly once in the tuple or variant");
};
template <class _Tp, class _First, class... _Rest>
struct __position<_Tp, _First, _Rest...> : integral_constant<size_t, 1 + __position<_Tp, _Rest...>::value> {};

// The indices from 0 up to a count are made by doubling, so that a long sequence does not nest deeply.
template <size_t...>
struct __indices {};
template <class, bool _Odd>
struct __doubled;
template <size_t... _Is>
struct __doubled<__indices<_Is...>, false> : __same<__indices<_Is..., (sizeof...(_Is) + _Is)...>> {};
template <size_t... _Is>
struct __doubled<__indices<_Is...>, true> : __same<__indices<_Is..., (sizeof...(_Is) + _Is)..., 2 * sizeof...(_Is)>> {};
template <size_t _Count>
struct __counting : __doubled<typename __counting<_Count / 2>::type, _Count % 2 == 1> {};
template <>
struct __counting<0> : __same<__indices<>> {};
template <size_t _Count>
using __indices_below = typename __counting<_Count>::type;

#if __cplusplus >= 201402L
template <size_t _Index, class _Tp>
using tuple_element_t = typename tuple_element<_Index, _Tp>::type;

template <class _Tp, _Tp... _Values>
struct integer_sequence {
  using value_type = _Tp;
  static __CUKILN_CONSTEXPR size_t size() noexcept { return sizeof...(_Values); }
};
template <class, class>
struct __sequence_of;
template <class _Tp, size_t... _Is>
struct __sequence_of<_Tp, __indices<_Is...>> : __same<integer_sequence<_Tp, _Tp(_Is)...>> {};
template <class _Tp, _Tp _Count>
struct __sequence_below : __sequence_of<_Tp, __indices_below<size_t(_Count > 0 ? _Count : 0)>> {
  static_assert(_Count > 0 || _Count == 0, "the length of an integer sequence cannot be negative");
};
template <class _Tp, _Tp _Count>
using make_integer_sequence = typename __sequence_below<_Tp, _Count>::type;
template <size_t... _Is>
using index_sequence = integer_sequence<size_t, _Is...>;
template <size_t _Count>
using make_index_sequence = make_integer_sequence<size_t, _Count>;
template <class... _Types>
using index_sequence_for = make_index_sequence<sizeof...(_Types)>;

template <class _Tp, class _Up = _Tp>
__CUKILN_CONSTEXPR20 _Tp exchange(_Tp& __object, _Up&& __value) noexcept(is_nothrow_move_constructible<_Tp>::value &&
                                                                         is_nothrow_assignable<_Tp&, _Up>::value) {
  __CUKILN_NEEDS_CXX20(exchange);
  _Tp __old = static_cast<_Tp&&>(__object);
  __object = static_cast<_Up&&>(__value);
  return __old;
}
#endif

template <class _Tp>
__CUKILN_CONSTEXPR __choose<!is_nothrow_move_constructible<_Tp>::value && is_copy_constructible<_Tp>::value, const _Tp&,
                            _Tp&&> move_if_noexcept(_Tp& __x) noexcept {
  return static_cast<_Tp&&>(__x);
}

#if __cplusplus >= 201703L
template <class _Tp>
inline constexpr size_t tuple_size_v = tuple_size<_Tp>::value;

template <class _Tp>
__CUKILN_CONSTEXPR const _Tp& as_const(_Tp& __x) noexcept {
  return __x;
}
template <class _Tp>
__device__ void as_const(const _Tp&&) = delete;

struct in_place_t {
  explicit in_place_t() = default;
};
template <class _Tp>
struct in_place_type_t {
  explicit in_place_type_t() = default;
};
template <size_t _Index>
struct in_place_index_t {
  explicit in_place_index_t() = default;
};
inline constexpr in_place_t in_place{};
template <class _Tp>
inline constexpr in_place_type_t<_Tp> in_place_type{};
template <size_t _Index>
inline constexpr in_place_index_t<_Index> in_place_index{};
#endif

#if __cplusplus >= 202002L
template <class _Tp, class _Up>
__CUKILN_CONSTEXPR bool cmp_less(_Tp __a, _Up __b) noexcept {
  if constexpr (is_signed_v<_Tp> == is_signed_v<_Up>)
    return __a < __b;
  else if constexpr (is_signed_v<_Tp>)
    return __a < 0 || make_unsigned_t<_Tp>(__a) < __b;
  else
    return __b >= 0 && __a < make_unsigned_t<_Up>(__b);
}
#define __CUKILN_COMPARISON(_Name, _Result)                  \
  template <class _Tp, class _Up>                            \
  __CUKILN_CONSTEXPR bool _Name(_Tp __a, _Up __b) noexcept { \
    return _Result;                                          \
  }
__CUKILN_COMPARISON(cmp_greater, std::cmp_less(__b, __a))
__CUKILN_COMPARISON(cmp_less_equal, !std::cmp_less(__b, __a))
__CUKILN_COMPARISON(cmp_greater_equal, !std::cmp_less(__a, __b))
__CUKILN_COMPARISON(cmp_not_equal, std::cmp_less(__a, __b) || std::cmp_less(__b, __a))
__CUKILN_COMPARISON(cmp_equal, !std::cmp_not_equal(__a, __b))
template <class _Range, class _Tp>
__CUKILN_CONSTEXPR bool in_range(_Tp __x) noexcept {
  return std::cmp_equal(static_cast<_Range>(__x), __x);
}
#endif

// What makes a constructor explicit, or takes it out of overload resolution.

template <class _Tp, class = void>
struct __takes_empty_braces : false_type {};
template <class _Tp>
struct __takes_empty_braces<_Tp, decltype(std::__accept<const _Tp&>({}))> : true_type {};

enum class __construction { __none, __explicit, __implicit };
template <class...>
struct __types;
template <class _Possible, class _Implicit, bool = _Possible::value>
struct __construction_if : integral_constant<__construction, __construction::__none> {};
template <class _Possible, class _Implicit>
struct __construction_if<_Possible, _Implicit, true>
    : integral_constant<__construction, _Implicit::value ? __construction::__implicit : __construction::__explicit> {};
// How each type of the first list is made from its counterpart in the second, or with no argument if that is `void`.
template <class _To, class _From, class = void>
struct __construction_of : __construction_if<false_type, false_type> {};
template <class... _To, class... _From>
struct __construction_of<__types<_To...>, __types<_From...>, __when<sizeof...(_To) == sizeof...(_From), void>>
    : __construction_if<__every<is_constructible<_To, _From>...>, __every<is_convertible<_From, _To>...>> {};
template <class... _To>
struct __construction_of<__types<_To...>, void>
    : __construction_if<__every<is_default_constructible<_To>...>, __every<__takes_empty_braces<_To>...>> {};

// `_Constructors(_Specifier, _Kind)` gives a class's constructors of one kind.
#define __CUKILN_IMPLICIT_AND_EXPLICIT(_Constructors) \
  _Constructors(, __construction::__implicit) _Constructors(explicit, __construction::__explicit)

// A parameter of this type takes an assignment operator out of use.
struct __unassignable;

struct piecewise_construct_t {
  explicit piecewise_construct_t() = default;
};
__CUKILN_CONSTANT piecewise_construct_t piecewise_construct = piecewise_construct_t();

template <class...>
class tuple;

template <class _T1, class _T2>
struct pair {
  using first_type = _T1;
  using second_type = _T2;

  _T1 first;
  _T2 second;

 private:
  template <__construction _Kind, class... _From>
  using __from = __when<__construction_of<__types<_T1, _T2>, __types<_From...>>::value == _Kind>;
  template <class _U1, class _U2>
  using __assignable = __every<is_assignable<_T1&, _U1>, is_assignable<_T2&, _U2>>;

  // tuple.h defines this, and the constructor that calls it.
  template <class _Args1, class _Args2, size_t... _Is1, size_t... _Is2>
  __CUKILN_CONSTEXPR20 pair(_Args1&, _Args2&, __indices<_Is1...>, __indices<_Is2...>);

 public:
#define __CUKILN_PAIR_CONSTRUCTORS(_Specifier, _Kind)                                                                 \
  template <class _U1 = _T1, __when<__construction_of<__types<_U1, _T2>, void>::value == _Kind> = 0>                  \
  _Specifier __CUKILN_CONSTEXPR pair() : first(), second() {}                                                         \
  template <class _U1 = _T1, __from<_Kind, const _U1&, const _T2&> = 0>                                               \
  _Specifier __CUKILN_CONSTEXPR pair(const _T1& __a, const _T2& __b) : first(__a), second(__b) {}                     \
  template <class _U1, class _U2, __from<_Kind, _U1, _U2> = 0>                                                        \
  _Specifier __CUKILN_CONSTEXPR pair(_U1&& __a, _U2&& __b)                                                            \
      : first(static_cast<_U1&&>(__a)), second(static_cast<_U2&&>(__b)) {}                                            \
  template <class _U1, class _U2, __from<_Kind, const _U1&, const _U2&> = 0>                                          \
  _Specifier __CUKILN_CONSTEXPR pair(const pair<_U1, _U2>& __other) : first(__other.first), second(__other.second) {} \
  template <class _U1, class _U2, __from<_Kind, _U1, _U2> = 0>                                                        \
  _Specifier __CUKILN_CONSTEXPR pair(pair<_U1, _U2>&& __other)                                                        \
      : first(static_cast<_U1&&>(__other.first)), second(static_cast<_U2&&>(__other.second)) {}
  __CUKILN_IMPLICIT_AND_EXPLICIT(__CUKILN_PAIR_CONSTRUCTORS)

  template <class... _Args1, class... _Args2>
  __CUKILN_CONSTEXPR20 pair(piecewise_construct_t, tuple<_Args1...>, tuple<_Args2...>);
  pair(const pair&) = default;
  pair(pair&&) = default;

  // The two ways to take this out of use differ in whether the pair is then trivially copyable.
#if __cplusplus >= 202002L
  __CUKILN_CONSTEXPR pair& operator=(const pair& __other)
    requires(__assignable<const _T1&, const _T2&>::value)
#else
  __CUKILN_CONSTEXPR20 pair& operator=(
      __choose<__assignable<const _T1&, const _T2&>::value, const pair&, const __unassignable&> __other)
#endif
  {
    return operator= <_T1, _T2>(__other);
  }
  __CUKILN_CONSTEXPR20 pair& operator=(__choose<__assignable<_T1, _T2>::value, pair&&, __unassignable&&>
                                           __other) noexcept(is_nothrow_move_assignable<_T1>::value &&
                                                             is_nothrow_move_assignable<_T2>::value) {
    return operator= <_T1, _T2>(static_cast<pair&&>(__other));
  }
  template <class _U1, class _U2, __when<__assignable<const _U1&, const _U2&>::value> = 0>
  __CUKILN_CONSTEXPR20 pair& operator=(const pair<_U1, _U2>& __other) {
    __CUKILN_NEEDS_CXX20(pair_assignment);
    first = __other.first;
    second = __other.second;
    return *this;
  }
  template <class _U1, class _U2, __when<__assignable<_U1, _U2>::value> = 0>
  __CUKILN_CONSTEXPR20 pair& operator=(pair<_U1, _U2>&& __other) {
    __CUKILN_NEEDS_CXX20(pair_assignment);
    first = static_cast<_U1&&>(__other.first);
    second = static_cast<_U2&&>(__other.second);
    return *this;
  }

  __CUKILN_CONSTEXPR20 void swap(pair& __other) noexcept(__swapping<_T1&>::__nothrow::value &&
                                                         __swapping<_T2&>::__nothrow::value) {
    __CUKILN_NEEDS_CXX20(swap);
    using std::swap;
    swap(first, __other.first);
    swap(second, __other.second);
  }
};
#if __cplusplus >= 201703L
template <class _T1, class _T2>
pair(_T1, _T2) -> pair<_T1, _T2>;
#endif

template <class _Tp>
using __stored = typename __unwrapped<__as_value<_Tp>>::type;
template <class _T1, class _T2>
__CUKILN_CONSTEXPR pair<__stored<_T1>, __stored<_T2>> make_pair(_T1&& __a, _T2&& __b) {
  return pair<__stored<_T1>, __stored<_T2>>(static_cast<_T1&&>(__a), static_cast<_T2&&>(__b));
}
template <class _T1, class _T2>
__CUKILN_CONSTEXPR20 __when<__swapping<_T1&>::value && __swapping<_T2&>::value, void> swap(
    pair<_T1, _T2>& __a, pair<_T1, _T2>& __b) noexcept(noexcept(__a.swap(__b))) {
  __a.swap(__b);
}

// The operators that follow from `==` and `<`. The last arguments are the head of their template.
#define __CUKILN_DERIVED_COMPARISONS(_Left, _Right, ...)                                                        \
  __VA_ARGS__ __CUKILN_CONSTEXPR bool operator!=(const _Left& __a, const _Right& __b) { return !(__a == __b); } \
  __VA_ARGS__ __CUKILN_CONSTEXPR bool operator>(const _Left& __a, const _Right& __b) { return __b < __a; }      \
  __VA_ARGS__ __CUKILN_CONSTEXPR bool operator<=(const _Left& __a, const _Right& __b) { return !(__b < __a); }  \
  __VA_ARGS__ __CUKILN_CONSTEXPR bool operator>=(const _Left& __a, const _Right& __b) { return !(__a < __b); }
// Lets a type with commas be one argument of a macro.
#define __CUKILN_TYPE(...) __VA_ARGS__

template <class _T1, class _T2>
__CUKILN_CONSTEXPR bool operator==(const pair<_T1, _T2>& __a, const pair<_T1, _T2>& __b) {
  return __a.first == __b.first && __a.second == __b.second;
}
#if __cplusplus >= 202002L
template <class _T1, class _T2>
__CUKILN_CONSTEXPR common_comparison_category_t<__order_of<_T1>, __order_of<_T2>> operator<=>(
    const pair<_T1, _T2>& __a, const pair<_T1, _T2>& __b) {
  if (const auto __first = std::__order(__a.first, __b.first); __first != 0) return __first;
  return std::__order(__a.second, __b.second);
}
#else
template <class _T1, class _T2>
__CUKILN_CONSTEXPR bool operator<(const pair<_T1, _T2>& __a, const pair<_T1, _T2>& __b) {
  return __a.first < __b.first || (!(__b.first < __a.first) && __a.second < __b.second);
}
__CUKILN_DERIVED_COMPARISONS(__CUKILN_TYPE(pair<_T1, _T2>), __CUKILN_TYPE(pair<_T1, _T2>),
                             template <class _T1, class _T2>)
#endif

template <class _T1, class _T2>
struct tuple_size<pair<_T1, _T2>> : integral_constant<size_t, 2> {};
template <size_t _Index, class _T1, class _T2>
struct tuple_element<_Index, pair<_T1, _T2>> : __nth<_Index, _T1, _T2> {};

template <class _Pair>
__CUKILN_CONSTEXPR auto __member_of(_Pair& __p, __indices<0>) noexcept -> decltype((__p.first)) {
  return __p.first;
}
template <class _Pair>
__CUKILN_CONSTEXPR auto __member_of(_Pair& __p, __indices<1>) noexcept -> decltype((__p.second)) {
  return __p.second;
}

// `_Overloads(_Const, _Reference)` gives functions for one kind of reference.
#define __CUKILN_FOR_EACH_REFERENCE(_Overloads) \
  _Overloads(, &) _Overloads(const, &) _Overloads(, &&) _Overloads(const, &&)

#define __CUKILN_PAIR_GET(_Const, _Reference)                                                      \
  template <size_t _Index, class _T1, class _T2>                                                   \
  __CUKILN_CONSTEXPR _Const typename __nth<_Index, _T1, _T2>::type _Reference get(                 \
      _Const pair<_T1, _T2> _Reference __p) noexcept {                                             \
    return static_cast<_Const typename __nth<_Index, _T1, _T2>::type _Reference>(                  \
        std::__member_of(__p, __indices<_Index>()));                                               \
  }                                                                                                \
  template <class _Tp, class _Other>                                                               \
  __CUKILN_CONSTEXPR _Const _Tp _Reference get(_Const pair<_Tp, _Other> _Reference __p) noexcept { \
    return static_cast<_Const _Tp _Reference>(__p.first);                                          \
  }                                                                                                \
  template <class _Tp, class _Other>                                                               \
  __CUKILN_CONSTEXPR _Const _Tp _Reference get(_Const pair<_Other, _Tp> _Reference __p) noexcept { \
    return static_cast<_Const _Tp _Reference>(__p.second);                                         \
  }
__CUKILN_FOR_EACH_REFERENCE(__CUKILN_PAIR_GET)

__CUKILN_END_STD
