// <compare>, which the operator `<=>` needs.
#pragma once

#include <cukiln/std/concepts.h>

__CUKILN_BEGIN_STD

// Takes only a literal 0.
struct __zero {
  __CUKILN_CONSTEXPR __zero(__zero*) noexcept {}
};

// The value is -1, 0 or 1, or 2 for operands that have no order.
#define __CUKILN_ORDERING(_Class)                                                                        \
  signed char __value;                                                                                   \
                                                                                                         \
 public:                                                                                                 \
  __CUKILN_CONSTEXPR _Class(__host_only*, int __order) noexcept : __value(__order) {}                    \
  friend bool operator==(_Class, _Class) noexcept = default;                                             \
  friend __CUKILN_CONSTEXPR bool operator==(_Class __o, __zero) noexcept { return __o.__value == 0; }    \
  friend __CUKILN_CONSTEXPR bool operator<(_Class __o, __zero) noexcept { return __o.__value == -1; }    \
  friend __CUKILN_CONSTEXPR bool operator>(_Class __o, __zero) noexcept { return __o.__value == 1; }     \
  friend __CUKILN_CONSTEXPR bool operator<=(_Class __o, __zero) noexcept { return __o < 0 || __o == 0; } \
  friend __CUKILN_CONSTEXPR bool operator>=(_Class __o, __zero) noexcept { return __o > 0 || __o == 0; } \
  friend __CUKILN_CONSTEXPR bool operator<(__zero, _Class __o) noexcept { return __o > 0; }              \
  friend __CUKILN_CONSTEXPR bool operator>(__zero, _Class __o) noexcept { return __o < 0; }              \
  friend __CUKILN_CONSTEXPR bool operator<=(__zero, _Class __o) noexcept { return __o >= 0; }            \
  friend __CUKILN_CONSTEXPR bool operator>=(__zero, _Class __o) noexcept { return __o <= 0; }            \
  friend __CUKILN_CONSTEXPR _Class operator<=>(_Class __o, __zero) noexcept { return __o; }              \
  friend __CUKILN_CONSTEXPR _Class operator<=>(__zero, _Class __o) noexcept {                            \
    return {nullptr, __o.__value == 2 ? 2 : -__o.__value};                                               \
  }                                                                                                      \
  static const _Class less, equivalent, greater;
#define __CUKILN_ORDERS(_Class)                           \
  inline constexpr _Class _Class::less(nullptr, -1);      \
  inline constexpr _Class _Class::equivalent(nullptr, 0); \
  inline constexpr _Class _Class::greater(nullptr, 1);

class partial_ordering {
  __CUKILN_ORDERING(partial_ordering)
  static const partial_ordering unordered;
};
__CUKILN_ORDERS(partial_ordering)
inline constexpr partial_ordering partial_ordering::unordered(nullptr, 2);

class weak_ordering {
  __CUKILN_ORDERING(weak_ordering)
  __CUKILN_CONSTEXPR operator partial_ordering() const noexcept { return {nullptr, __value}; }
};
__CUKILN_ORDERS(weak_ordering)

class strong_ordering {
  __CUKILN_ORDERING(strong_ordering)
  static const strong_ordering equal;
  __CUKILN_CONSTEXPR operator partial_ordering() const noexcept { return {nullptr, __value}; }
  __CUKILN_CONSTEXPR operator weak_ordering() const noexcept { return {nullptr, __value}; }
};
__CUKILN_ORDERS(strong_ordering)
inline constexpr strong_ordering strong_ordering::equal(nullptr, 0);

__CUKILN_CONSTEXPR bool is_eq(partial_ordering __o) noexcept { return __o == 0; }
__CUKILN_CONSTEXPR bool is_neq(partial_ordering __o) noexcept { return __o != 0; }
__CUKILN_CONSTEXPR bool is_lt(partial_ordering __o) noexcept { return __o < 0; }
__CUKILN_CONSTEXPR bool is_lteq(partial_ordering __o) noexcept { return __o <= 0; }
__CUKILN_CONSTEXPR bool is_gt(partial_ordering __o) noexcept { return __o > 0; }
__CUKILN_CONSTEXPR bool is_gteq(partial_ordering __o) noexcept { return __o >= 0; }

template <class _Tp>
concept __ordering =
    is_same_v<_Tp, partial_ordering> || is_same_v<_Tp, weak_ordering> || is_same_v<_Tp, strong_ordering>;
template <class... _Types>
struct common_comparison_category : __same<void> {};
template <__ordering... _Types>
struct common_comparison_category<_Types...> : common_type<strong_ordering, _Types...> {};
template <class... _Types>
using common_comparison_category_t = typename common_comparison_category<_Types...>::type;

template <class _Tp, class _Category>
concept __at_least = same_as<common_comparison_category_t<_Tp, _Category>, _Category>;
template <class _Tp, class _Up, class _Category>
concept __has_three_way =
    __has_equality<_Tp, _Up> && __has_order<_Tp, _Up> && requires(__readonly<_Tp> __a, __readonly<_Up> __b) {
      { __a <=> __b } -> __at_least<_Category>;
    };
template <class _Tp, class _Category = partial_ordering>
concept three_way_comparable = __has_three_way<_Tp, _Tp, _Category>;
template <class _Tp, class _Up, class _Category = partial_ordering>
concept three_way_comparable_with =
    three_way_comparable<_Tp, _Category> && three_way_comparable<_Up, _Category> &&
    common_reference_with<__readonly<_Tp>, __readonly<_Up>> &&
    three_way_comparable<common_reference_t<__readonly<_Tp>, __readonly<_Up>>, _Category> &&
    __has_three_way<_Tp, _Up, _Category> && __has_three_way<_Up, _Tp, _Category>;

template <class _Tp, class _Up = _Tp>
using compare_three_way_result_t = decltype(std::declval<__readonly<_Tp>>() <=> std::declval<__readonly<_Up>>());
template <class _Tp, class _Up = _Tp>
struct compare_three_way_result {};
template <class _Tp, class _Up>
  requires requires { typename compare_three_way_result_t<_Tp, _Up>; }
struct compare_three_way_result<_Tp, _Up> : __same<compare_three_way_result_t<_Tp, _Up>> {};

struct compare_three_way {
  using is_transparent = void;
  template <class _Tp, three_way_comparable_with<_Tp> _Up>
  __CUKILN_CONSTEXPR auto operator()(_Tp&& __a, _Up&& __b) const {
    return static_cast<_Tp&&>(__a) <=> static_cast<_Up&&>(__b);
  }
};

// How pairs, tuples and arrays order their elements: by `<=>`, or else by `<`.
template <class _Tp, class _Up>
  requires requires(const _Tp& __a, const _Up& __b) {
    { __a < __b } -> __condition;
    { __b < __a } -> __condition;
  }
__CUKILN_CONSTEXPR auto __order(const _Tp& __a, const _Up& __b) {
  if constexpr (three_way_comparable_with<_Tp, _Up>) {
    return __a <=> __b;
  } else {
    if (__a < __b) return weak_ordering::less;
    return __b < __a ? weak_ordering::greater : weak_ordering::equivalent;
  }
}
template <class _Tp, class _Up = _Tp>
using __order_of = decltype(std::__order(std::declval<_Tp&>(), std::declval<_Up&>()));

__CUKILN_END_STD
