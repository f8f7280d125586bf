// <tuple>. The host passes tuples to kernels, so the layout is libstdc++'s: the last element comes first, and an empty
// one takes no room.
#pragma once

#include <cukiln/std/utility.h>
#ifdef __cukiln_tuple_has_bases
#include <cukiln/base_of.h>
#endif

__CUKILN_BEGIN_STD

template <class _Tp>
struct __takes_no_room : __bool_constant<__is_empty(_Tp) && !__is_final(_Tp)> {};
template <class _First, class... _Rest>
struct __takes_no_room<tuple<_First, _Rest...>> : false_type {};

struct __from_elements {};

#define __CUKILN_SLOT_MEMBERS(...)                                                                               \
  __CUKILN_CONSTEXPR __tuple_slot() : __value() {}                                                               \
  template <class _Up>                                                                                           \
  __CUKILN_CONSTEXPR __tuple_slot(__from_elements, _Up&& __x) : __value(static_cast<_Up&&>(__x)) {}              \
  static __CUKILN_CONSTEXPR _Tp& __element(__tuple_slot& __slot) noexcept { return __slot.__value; }             \
  static __CUKILN_CONSTEXPR const _Tp& __element(const __tuple_slot& __slot) noexcept { return __slot.__value; } \
  __VA_ARGS__ _Tp __value;

template <size_t _Index, class _Tp, bool = __takes_no_room<_Tp>::value>
struct __tuple_slot {
  __CUKILN_SLOT_MEMBERS()
};
#if __cplusplus >= 202002L && !defined(__cukiln_tuple_has_bases)
template <size_t _Index, class _Tp>
struct __tuple_slot<_Index, _Tp, true> {
  __CUKILN_SLOT_MEMBERS([[no_unique_address]])
};
#elif defined(__cukiln_tuple_has_bases)
// NVRTC has that attribute only from C++20 on. cukiln/base_of.h hides this base from `is_base_of`. An overload or a
// test for a member could still meet it, and only a trial can tell whether one does.
template <size_t _Index, class _Tp>
struct __tuple_slot<_Index, _Tp, true> : private __unqualified<_Tp> {
#if __cplusplus < 202002L && !defined(__cukiln_uses___cukiln_empty_element)
  static_assert(sizeof(_Tp) == 0, __CUKILN_NEEDS_WORD "__cukiln_empty_element");
#endif
  using __base = __unqualified<_Tp>;
  __CUKILN_CONSTEXPR __tuple_slot() : __base() {}
  template <class _Up>
  __CUKILN_CONSTEXPR __tuple_slot(__from_elements, _Up&& __x) : __base(static_cast<_Up&&>(__x)) {}
  static __CUKILN_CONSTEXPR _Tp& __element(__tuple_slot& __slot) noexcept { return __slot; }
  static __CUKILN_CONSTEXPR const _Tp& __element(const __tuple_slot& __slot) noexcept { return __slot; }

  template <class _Base, class _Derived>
  friend __device__
      __when<__cukiln::_Derives<_Base, _Tp>::__value && __cukiln::_Derives<__tuple_slot, _Derived>::__value>
      __brings_as_element(_Base*, _Derived*);
};
#endif

template <size_t _Index, class... _Types>
struct __tuple_slots;
template <size_t _Index, class _Last>
struct __tuple_slots<_Index, _Last> : __tuple_slot<_Index, _Last> {
  using __slot = __tuple_slot<_Index, _Last>;
  __CUKILN_CONSTEXPR __tuple_slots() {}
  template <class _Up>
  __CUKILN_CONSTEXPR __tuple_slots(__from_elements __tag, _Up&& __x) : __slot(__tag, static_cast<_Up&&>(__x)) {}
  __tuple_slots(const __tuple_slots&) = default;
  // In libstdc++ no tuple has a trivial move, which decides how it is passed.
  __CUKILN_CONSTEXPR __tuple_slots(__tuple_slots&& __other) noexcept(is_nothrow_move_constructible<_Last>::value)
      : __slot(static_cast<__slot&&>(__other)) {}
};
template <size_t _Index, class _First, class... _Rest>
struct __tuple_slots<_Index, _First, _Rest...> : __tuple_slots<_Index + 1, _Rest...>, __tuple_slot<_Index, _First> {
  __CUKILN_CONSTEXPR __tuple_slots() {}
  template <class _Up, class... _Others>
  __CUKILN_CONSTEXPR __tuple_slots(__from_elements __tag, _Up&& __x, _Others&&... __others)
      : __tuple_slots<_Index + 1, _Rest...>(__tag, static_cast<_Others&&>(__others)...),
        __tuple_slot<_Index, _First>(__tag, static_cast<_Up&&>(__x)) {}
  __tuple_slots(const __tuple_slots&) = default;
  __tuple_slots(__tuple_slots&&) = default;
};

template <class... _Types>
struct tuple_size<tuple<_Types...>> : integral_constant<size_t, sizeof...(_Types)> {};
template <size_t _Index, class... _Types>
struct tuple_element<_Index, tuple<_Types...>> : __nth<_Index, _Types...> {
  static_assert(_Index < sizeof...(_Types), "the tuple has no element with this index");
};

#define __CUKILN_TUPLE_GET(_Const, _Reference)                                                      \
  template <size_t _Index, class... _Types>                                                         \
  __CUKILN_CONSTEXPR _Const typename __nth<_Index, _Types...>::type _Reference get(                 \
      _Const tuple<_Types...> _Reference __t) noexcept {                                            \
    using _Element = typename __nth<_Index, _Types...>::type;                                       \
    return static_cast<_Const _Element _Reference>(__tuple_slot<_Index, _Element>::__element(__t)); \
  }                                                                                                 \
  template <class _Tp, class... _Types>                                                             \
  __CUKILN_CONSTEXPR _Const _Tp _Reference get(_Const tuple<_Types...> _Reference __t) noexcept {   \
    return static_cast<_Const _Tp _Reference>(std::get<__position<_Tp, _Types...>::value>(__t));    \
  }
__CUKILN_FOR_EACH_REFERENCE(__CUKILN_TUPLE_GET)

// So that `apply` and `tuple_cat` take arrays, whichever header comes first.
template <class, size_t>
struct array;
#define __CUKILN_DECLARE_ARRAY_GET(_Const, _Reference) \
  template <size_t _Index, class _Tp, size_t _Size>    \
  __CUKILN_CONSTEXPR _Const _Tp _Reference get(_Const array<_Tp, _Size> _Reference) noexcept;
__CUKILN_FOR_EACH_REFERENCE(__CUKILN_DECLARE_ARRAY_GET)

template <class _To, class _From, class = void>
struct __each_assignable : false_type {};
template <class... _To, class... _From>
struct __each_assignable<__types<_To...>, __types<_From...>, __when<sizeof...(_To) == sizeof...(_From), void>>
    : __every<is_assignable<_To&, _From>...> {};

// Whether a tuple of one element makes that element from all of another tuple, or is that tuple.
template <class _To, class _Source>
struct __takes_whole : false_type {};
template <class _Tp, class _Source>
struct __takes_whole<__types<_Tp>, _Source>
    : __some<is_same<__bare<_Source>, tuple<_Tp>>, is_constructible<_Tp, _Source>> {};

template <class... _Types>
class tuple : public __tuple_slots<0, _Types...> {
  using __slots = __tuple_slots<0, _Types...>;
  using __all = __indices_below<sizeof...(_Types)>;

  template <__construction _Kind, class... _From>
  using __from = __when<__construction_of<__types<_Types...>, __types<_From...>>::value == _Kind>;
  template <class... _From>
  using __unless_copy = __when<!is_same<__types<__bare<_From>...>, __types<tuple>>::value>;
  template <class _Source>
  using __unless_whole = __when<!__takes_whole<__types<_Types...>, _Source>::value>;
  template <class... _From>
  using __assignable = __each_assignable<__types<_Types...>, __types<_From...>>;
  // The list of types, as one that depends on a constructor's own template parameter.
  template <bool _Always, class... _List>
  using __later = __when<_Always, __types<_List...>>;

  template <class _Source, size_t... _Is>
  __CUKILN_CONSTEXPR tuple(__from_elements __tag, _Source&& __source, __indices<_Is...>)
      : __slots(__tag, std::get<_Is>(static_cast<_Source&&>(__source))...) {}

  template <class _Source, size_t... _Is>
  __CUKILN_CONSTEXPR20 tuple& __assign(_Source&& __source, __indices<_Is...>) {
    __CUKILN_NEEDS_CXX20(tuple_assignment);
    const int __in_order[] = {(void(std::get<_Is>(*this) = std::get<_Is>(static_cast<_Source&&>(__source))), 0)...};
    static_cast<void>(__in_order);
    return *this;
  }
  template <size_t... _Is>
  __CUKILN_CONSTEXPR20 void __swap(tuple& __other, __indices<_Is...>) {
    __CUKILN_NEEDS_CXX20(swap);
    using std::swap;
    const int __in_order[] = {(void(swap(std::get<_Is>(*this), std::get<_Is>(__other))), 0)...};
    static_cast<void>(__in_order);
  }

 public:
#define __CUKILN_TUPLE_CONSTRUCTORS(_Specifier, _Kind)                                                                \
  template <bool _Always = true, __when<__construction_of<__later<_Always, _Types...>, void>::value == _Kind> = 0>    \
  _Specifier __CUKILN_CONSTEXPR tuple() noexcept(__every<is_nothrow_default_constructible<_Types>...>::value) {}      \
  template <bool _Always = true,                                                                                      \
            __when<__construction_of<__later<_Always, _Types...>, __types<const _Types&...>>::value == _Kind> = 0>    \
  _Specifier __CUKILN_CONSTEXPR tuple(const _Types&... __values) : __slots(__from_elements(), __values...) {}         \
  template <class... _From, __unless_copy<_From...> = 0, __from<_Kind, _From...> = 0>                                 \
  _Specifier __CUKILN_CONSTEXPR tuple(_From&&... __values)                                                            \
      : __slots(__from_elements(), static_cast<_From&&>(__values)...) {}                                              \
  template <class... _From, __unless_whole<const tuple<_From...>&> = 0, __from<_Kind, const _From&...> = 0>           \
  _Specifier __CUKILN_CONSTEXPR tuple(const tuple<_From...>& __other) : tuple(__from_elements(), __other, __all()) {} \
  template <class... _From, __unless_whole<tuple<_From...>> = 0, __from<_Kind, _From...> = 0>                         \
  _Specifier __CUKILN_CONSTEXPR tuple(tuple<_From...>&& __other)                                                      \
      : tuple(__from_elements(), static_cast<tuple<_From...>&&>(__other), __all()) {}                                 \
  template <class _U1, class _U2, __from<_Kind, const _U1&, const _U2&> = 0>                                          \
  _Specifier __CUKILN_CONSTEXPR tuple(const pair<_U1, _U2>& __other) : tuple(__from_elements(), __other, __all()) {}  \
  template <class _U1, class _U2, __from<_Kind, _U1, _U2> = 0>                                                        \
  _Specifier __CUKILN_CONSTEXPR tuple(pair<_U1, _U2>&& __other)                                                       \
      : tuple(__from_elements(), static_cast<pair<_U1, _U2>&&>(__other), __all()) {}
  __CUKILN_IMPLICIT_AND_EXPLICIT(__CUKILN_TUPLE_CONSTRUCTORS)

  tuple(const tuple&) = default;
  tuple(tuple&&) = default;

  __CUKILN_CONSTEXPR20 tuple& operator=(
      __choose<__assignable<const _Types&...>::value, const tuple&, const __unassignable&> __other) {
    return __assign(__other, __all());
  }
  __CUKILN_CONSTEXPR20 tuple& operator=(__choose<__assignable<_Types...>::value, tuple&&, __unassignable&&>
                                            __other) noexcept(__every<is_nothrow_move_assignable<_Types>...>::value) {
    return __assign(static_cast<tuple&&>(__other), __all());
  }
  template <class... _From, __when<__assignable<const _From&...>::value> = 0>
  __CUKILN_CONSTEXPR20 tuple& operator=(const tuple<_From...>& __other) {
    return __assign(__other, __all());
  }
  template <class... _From, __when<__assignable<_From...>::value> = 0>
  __CUKILN_CONSTEXPR20 tuple& operator=(tuple<_From...>&& __other) {
    return __assign(static_cast<tuple<_From...>&&>(__other), __all());
  }
  template <class _U1, class _U2, __when<__assignable<const _U1&, const _U2&>::value> = 0>
  __CUKILN_CONSTEXPR20 tuple& operator=(const pair<_U1, _U2>& __other) {
    return __assign(__other, __all());
  }
  template <class _U1, class _U2, __when<__assignable<_U1, _U2>::value> = 0>
  __CUKILN_CONSTEXPR20 tuple& operator=(pair<_U1, _U2>&& __other) {
    return __assign(static_cast<pair<_U1, _U2>&&>(__other), __all());
  }

  __CUKILN_CONSTEXPR20 void swap(tuple& __other) noexcept(__every<typename __swapping<_Types&>::__nothrow...>::value) {
    __swap(__other, __all());
  }
};
template <>
class tuple<> {
 public:
  __CUKILN_CONSTEXPR20 void swap(tuple&) noexcept {}
};
#if __cplusplus >= 201703L
template <class... _Types>
tuple(_Types...) -> tuple<_Types...>;
template <class _T1, class _T2>
tuple(pair<_T1, _T2>) -> tuple<_T1, _T2>;
#endif

template <class... _Types>
__CUKILN_CONSTEXPR tuple<__stored<_Types>...> make_tuple(_Types&&... __values) {
  return tuple<__stored<_Types>...>(static_cast<_Types&&>(__values)...);
}
template <class... _Types>
__CUKILN_CONSTEXPR tuple<_Types&&...> forward_as_tuple(_Types&&... __values) noexcept {
  return tuple<_Types&&...>(static_cast<_Types&&>(__values)...);
}
template <class... _Types>
__CUKILN_CONSTEXPR tuple<_Types&...> tie(_Types&... __values) noexcept {
  return tuple<_Types&...>(__values...);
}
template <class... _Types>
__CUKILN_CONSTEXPR20 __when<__every<__swapping<_Types&>...>::value, void> swap(
    tuple<_Types...>& __a, tuple<_Types...>& __b) noexcept(noexcept(__a.swap(__b))) {
  __a.swap(__b);
}

struct __ignoring {
  template <class _Tp>
  __CUKILN_CONSTEXPR const __ignoring& operator=(const _Tp&) const {
    return *this;
  }
};
__CUKILN_CONSTANT __ignoring ignore{};

// Compares the elements from `_Index` on.
template <size_t _Index, size_t _Size>
struct __tuple_comparison {
  using __rest = __tuple_comparison<_Index + 1, _Size>;
  template <class _Tp, class _Up>
  static __CUKILN_CONSTEXPR bool __equal(const _Tp& __a, const _Up& __b) {
    return bool(std::get<_Index>(__a) == std::get<_Index>(__b)) && __rest::__equal(__a, __b);
  }
#if __cplusplus >= 202002L
  template <class _Order, class _Tp, class _Up>
  static __CUKILN_CONSTEXPR _Order __order(const _Tp& __a, const _Up& __b) {
    if (const auto __here = std::__order(std::get<_Index>(__a), std::get<_Index>(__b)); __here != 0) return __here;
    if constexpr (_Index + 1 < _Size) return __rest::template __order<_Order>(__a, __b);
    return strong_ordering::equal;
  }
#else
  template <class _Tp, class _Up>
  static __CUKILN_CONSTEXPR bool __less(const _Tp& __a, const _Up& __b) {
    return bool(std::get<_Index>(__a) < std::get<_Index>(__b)) ||
           (!bool(std::get<_Index>(__b) < std::get<_Index>(__a)) && __rest::__less(__a, __b));
  }
#endif
};
template <size_t _Size>
struct __tuple_comparison<_Size, _Size> {
  template <class _Tp, class _Up>
  static __CUKILN_CONSTEXPR bool __equal(const _Tp&, const _Up&) {
    return true;
  }
#if __cplusplus >= 202002L
  template <class _Order, class _Tp, class _Up>
  static __CUKILN_CONSTEXPR _Order __order(const _Tp&, const _Up&) {
    return strong_ordering::equal;
  }
#else
  template <class _Tp, class _Up>
  static __CUKILN_CONSTEXPR bool __less(const _Tp&, const _Up&) {
    return false;
  }
#endif
};
template <class... _Ts, class... _Us>
__CUKILN_CONSTEXPR bool operator==(const tuple<_Ts...>& __a, const tuple<_Us...>& __b) {
  static_assert(sizeof...(_Ts) == sizeof...(_Us), "only tuples of the same size can be compared");
  return __tuple_comparison<0, sizeof...(_Ts)>::__equal(__a, __b);
}
#if __cplusplus >= 202002L
template <class... _Ts, class... _Us>
__CUKILN_CONSTEXPR common_comparison_category_t<__order_of<_Ts, _Us>...> operator<=>(const tuple<_Ts...>& __a,
                                                                                     const tuple<_Us...>& __b) {
  using _Order = common_comparison_category_t<__order_of<_Ts, _Us>...>;
  return __tuple_comparison<0, sizeof...(_Ts)>::template __order<_Order>(__a, __b);
}
#else
template <class... _Ts, class... _Us>
__CUKILN_CONSTEXPR bool operator<(const tuple<_Ts...>& __a, const tuple<_Us...>& __b) {
  static_assert(sizeof...(_Ts) == sizeof...(_Us), "only tuples of the same size can be compared");
  return __tuple_comparison<0, sizeof...(_Ts)>::__less(__a, __b);
}
__CUKILN_DERIVED_COMPARISONS(tuple<_Ts...>, tuple<_Us...>, template <class... _Ts, class... _Us>)
#endif

template <class _Tuple>
using __indices_of = __indices_below<tuple_size<__bare<_Tuple>>::value>;

// Adds the element types of each tuple to `_Result`, and passes references to their elements along.
template <class _Result, class... _Tuples>
struct __joining {
  using type = _Result;
  template <class... _Done>
  static __CUKILN_CONSTEXPR type __join(_Done&&... __done) {
    return type(static_cast<_Done&&>(__done)...);
  }
};
template <class _Result, class _Indices, class _First, class... _Rest>
struct __joining_first;
template <class... _Types, size_t... _Is, class _First, class... _Rest>
struct __joining_first<tuple<_Types...>, __indices<_Is...>, _First, _Rest...> {
  using __next = __joining<tuple<_Types..., typename tuple_element<_Is, __bare<_First>>::type...>, _Rest...>;
  using type = typename __next::type;
  template <class... _Done>
  static __CUKILN_CONSTEXPR type __join(_First&& __first, _Rest&&... __rest, _Done&&... __done) {
    return __next::__join(static_cast<_Rest&&>(__rest)..., static_cast<_Done&&>(__done)...,
                          std::get<_Is>(static_cast<_First&&>(__first))...);
  }
};
template <class _Result, class _First, class... _Rest>
struct __joining<_Result, _First, _Rest...> : __joining_first<_Result, __indices_of<_First>, _First, _Rest...> {};
template <class... _Tuples, class = __void<__sized<__bare<_Tuples>>...>>
__CUKILN_CONSTEXPR typename __joining<tuple<>, _Tuples...>::type tuple_cat(_Tuples&&... __tuples) {
  return __joining<tuple<>, _Tuples...>::__join(static_cast<_Tuples&&>(__tuples)...);
}

#if __cplusplus >= 201703L
template <class _Fn, class _Tuple, size_t... _Is>
__CUKILN_CONSTEXPR decltype(auto) __apply(_Fn&& __f, _Tuple&& __t, __indices<_Is...>) {
  return std::__call(static_cast<_Fn&&>(__f), std::get<_Is>(static_cast<_Tuple&&>(__t))...);
}
template <class _Fn, class _Tuple>
__CUKILN_CONSTEXPR decltype(auto) apply(_Fn&& __f, _Tuple&& __t) {
  return std::__apply(static_cast<_Fn&&>(__f), static_cast<_Tuple&&>(__t), __indices_of<_Tuple>());
}
template <class _Tp, class _Tuple, size_t... _Is>
__CUKILN_CONSTEXPR _Tp __make_from(_Tuple&& __t, __indices<_Is...>) {
  return _Tp(std::get<_Is>(static_cast<_Tuple&&>(__t))...);
}
template <class _Tp, class _Tuple>
__CUKILN_CONSTEXPR _Tp make_from_tuple(_Tuple&& __t) {
  return std::__make_from<_Tp>(static_cast<_Tuple&&>(__t), __indices_of<_Tuple>());
}
#endif

template <class _T1, class _T2>
template <class _Args1, class _Args2, size_t... _Is1, size_t... _Is2>
__CUKILN_CONSTEXPR20 pair<_T1, _T2>::pair(_Args1& __a, _Args2& __b, __indices<_Is1...>, __indices<_Is2...>)
    : first(std::get<_Is1>(static_cast<_Args1&&>(__a))...), second(std::get<_Is2>(static_cast<_Args2&&>(__b))...) {}
template <class _T1, class _T2>
template <class... _Args1, class... _Args2>
__CUKILN_CONSTEXPR20 pair<_T1, _T2>::pair(piecewise_construct_t, tuple<_Args1...> __a, tuple<_Args2...> __b)
    : pair(__a, __b, __indices_below<sizeof...(_Args1)>(), __indices_below<sizeof...(_Args2)>()) {}

__CUKILN_END_STD

#ifdef __cukiln_tuple_has_bases
template <class... _Types>
struct __cukiln::_IsTuple<std::tuple<_Types...>> {
  static constexpr bool __value = true;
};
#endif
