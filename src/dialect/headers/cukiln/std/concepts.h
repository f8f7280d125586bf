// <concepts>.
#pragma once

#include <cukiln/std/type_traits.h>

__CUKILN_BEGIN_STD

template <class _Tp, class _Up>
concept __same_one_way = is_same_v<_Tp, _Up>;
template <class _Tp, class _Up>
concept same_as = __same_one_way<_Tp, _Up> && __same_one_way<_Up, _Tp>;
template <class _Derived, class _Base>
concept derived_from =
    __is_base_of(_Base, _Derived) && is_convertible_v<const volatile _Derived*, const volatile _Base*>;
template <class _From, class _To>
concept convertible_to = is_convertible_v<_From, _To> && requires { static_cast<_To>(std::declval<_From>()); };
template <class _Tp, class _Up>
concept common_reference_with =
    same_as<common_reference_t<_Tp, _Up>, common_reference_t<_Up, _Tp>> &&
    convertible_to<_Tp, common_reference_t<_Tp, _Up>> && convertible_to<_Up, common_reference_t<_Tp, _Up>>;
template <class _Tp, class _Up>
concept common_with = same_as<common_type_t<_Tp, _Up>, common_type_t<_Up, _Tp>> &&
                      requires {
                        static_cast<common_type_t<_Tp, _Up>>(std::declval<_Tp>());
                        static_cast<common_type_t<_Tp, _Up>>(std::declval<_Up>());
                      } && common_reference_with<__lvalue<const _Tp>, __lvalue<const _Up>> &&
                      common_reference_with<__lvalue<common_type_t<_Tp, _Up>>,
                                            common_reference_t<__lvalue<const _Tp>, __lvalue<const _Up>>>;

template <class _Tp>
concept integral = is_integral_v<_Tp>;
template <class _Tp>
concept signed_integral = integral<_Tp> && is_signed_v<_Tp>;
template <class _Tp>
concept unsigned_integral = integral<_Tp> && !signed_integral<_Tp>;
template <class _Tp>
concept floating_point = is_floating_point_v<_Tp>;

template <class _Tp>
using __readonly = const __referent<_Tp>&;

template <class _To, class _From>
concept assignable_from = is_lvalue_reference_v<_To> && common_reference_with<__readonly<_To>, __readonly<_From>> &&
                          requires(_To __to, _From&& __from) {
                            { __to = static_cast<_From&&>(__from) } -> same_as<_To>;
                          };
template <class _Tp>
concept destructible = is_nothrow_destructible_v<_Tp>;
template <class _Tp, class... _Args>
concept constructible_from = destructible<_Tp> && is_constructible_v<_Tp, _Args...>;
template <class _Tp>
concept default_initializable = constructible_from<_Tp> && requires {
  _Tp{};
  ::new _Tp;
};
template <class _Tp>
concept move_constructible = constructible_from<_Tp, _Tp> && convertible_to<_Tp, _Tp>;
template <class _Tp, class _From>
concept __made_from = constructible_from<_Tp, _From> && convertible_to<_From, _Tp>;
template <class _Tp>
concept copy_constructible =
    move_constructible<_Tp> && __made_from<_Tp, _Tp&> && __made_from<_Tp, const _Tp&> && __made_from<_Tp, const _Tp>;
template <class _Tp>
concept swappable = is_swappable_v<_Tp>;
template <class _Tp, class _Up>
concept swappable_with = common_reference_with<_Tp, _Up> && is_swappable_with_v<_Tp, _Tp> &&
                         is_swappable_with_v<_Up, _Up> && is_swappable_with_v<_Tp, _Up>;

template <class _Tp>
concept __condition = convertible_to<_Tp, bool> && requires(_Tp&& __x) {
  { !static_cast<_Tp&&>(__x) } -> convertible_to<bool>;
};
template <class _Tp, class _Up>
concept __has_equality = requires(__readonly<_Tp> __a, __readonly<_Up> __b) {
  { __a == __b } -> __condition;
  { __a != __b } -> __condition;
};
template <class _Tp, class _Up>
concept __has_order = requires(__readonly<_Tp> __a, __readonly<_Up> __b) {
  { __a < __b } -> __condition;
  { __a > __b } -> __condition;
  { __a <= __b } -> __condition;
  { __a >= __b } -> __condition;
};
template <class _Tp>
concept equality_comparable = __has_equality<_Tp, _Tp>;
template <class _Tp, class _Up>
concept equality_comparable_with =
    equality_comparable<_Tp> && equality_comparable<_Up> && common_reference_with<__readonly<_Tp>, __readonly<_Up>> &&
    equality_comparable<common_reference_t<__readonly<_Tp>, __readonly<_Up>>> && __has_equality<_Tp, _Up> &&
    __has_equality<_Up, _Tp>;
template <class _Tp>
concept totally_ordered = equality_comparable<_Tp> && __has_order<_Tp, _Tp>;
template <class _Tp, class _Up>
concept totally_ordered_with = totally_ordered<_Tp> && totally_ordered<_Up> && equality_comparable_with<_Tp, _Up> &&
                               totally_ordered<common_reference_t<__readonly<_Tp>, __readonly<_Up>>> &&
                               __has_order<_Tp, _Up> && __has_order<_Up, _Tp>;

template <class _Tp>
concept movable = is_object_v<_Tp> && move_constructible<_Tp> && assignable_from<_Tp&, _Tp> && swappable<_Tp>;
template <class _Tp>
concept copyable = copy_constructible<_Tp> && movable<_Tp> && assignable_from<_Tp&, _Tp&> &&
                   assignable_from<_Tp&, const _Tp&> && assignable_from<_Tp&, const _Tp>;
template <class _Tp>
concept semiregular = copyable<_Tp> && default_initializable<_Tp>;
template <class _Tp>
concept regular = semiregular<_Tp> && equality_comparable<_Tp>;

template <class _Fn, class... _Args>
concept invocable = is_invocable_v<_Fn, _Args...>;
template <class _Fn, class... _Args>
concept regular_invocable = invocable<_Fn, _Args...>;
template <class _Fn, class... _Args>
concept predicate = regular_invocable<_Fn, _Args...> && __condition<invoke_result_t<_Fn, _Args...>>;
template <class _Fn, class _Tp, class _Up>
concept relation =
    predicate<_Fn, _Tp, _Tp> && predicate<_Fn, _Up, _Up> && predicate<_Fn, _Tp, _Up> && predicate<_Fn, _Up, _Tp>;
template <class _Fn, class _Tp, class _Up>
concept equivalence_relation = relation<_Fn, _Tp, _Up>;
template <class _Fn, class _Tp, class _Up>
concept strict_weak_order = relation<_Fn, _Tp, _Up>;

__CUKILN_END_STD
