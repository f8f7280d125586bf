// <optional>. Where libstdc++ would throw, a kernel traps.
#pragma once

#include <cukiln/std/alternatives.h>
#include <cukiln/std/hash.h>
#include <cukiln/std/new.h>

__CUKILN_BEGIN_STD

struct nullopt_t {
  __CUKILN_CONSTEXPR explicit nullopt_t(__host_only*, int) noexcept {}
};
inline constexpr nullopt_t nullopt(nullptr, 0);
class bad_optional_access : public exception {};

template <class _Tp>
class optional {
  template <class>
  friend class optional;
  __one_of<bool, 1, _Tp> __state;

  template <__construction _Kind, class _From>
  using __from = __when<__construction_of<__types<_Tp>, __types<_From>>::value == _Kind>;
  template <class _Up>
  using __unless_self = __when<!is_same_v<__bare<_Up>, optional> && !is_same_v<__bare<_Up>, in_place_t>>;
  // Another optional is taken apart only if the value cannot be made from all of it.
  template <class _Up>
  using __unless_whole =
      __when<!__some<is_same<_Tp, _Up>, is_constructible<_Tp, const optional<_Up>&>,
                     is_constructible<_Tp, optional<_Up>&>, is_constructible<_Tp, optional<_Up>>>::value>;
  template <class _From>
  using __if_assignable = __when<is_constructible_v<_Tp, _From> && is_assignable_v<_Tp&, _From>>;

 public:
  using value_type = _Tp;

  __CUKILN_CONSTEXPR optional() noexcept {}
  __CUKILN_CONSTEXPR optional(nullopt_t) noexcept {}
  template <class... _Args, __when<is_constructible_v<_Tp, _Args...>> = 0>
  __CUKILN_CONSTEXPR explicit optional(in_place_t, _Args&&... __args)
      : __state(in_place_index_t<0>(), static_cast<_Args&&>(__args)...) {}
#define __CUKILN_OPTIONAL_CONSTRUCTORS(_Specifier, _Kind)                      \
  template <class _Up = _Tp, __unless_self<_Up> = 0, __from<_Kind, _Up> = 0>   \
  _Specifier __CUKILN_CONSTEXPR optional(_Up&& __value)                        \
      : __state(in_place_index_t<0>(), static_cast<_Up&&>(__value)) {}         \
  template <class _Up, __unless_whole<_Up> = 0, __from<_Kind, const _Up&> = 0> \
  _Specifier __CUKILN_CONSTEXPR20 optional(const optional<_Up>& __other) {     \
    if (__other) emplace(*__other);                                            \
  }                                                                            \
  template <class _Up, __unless_whole<_Up> = 0, __from<_Kind, _Up> = 0>        \
  _Specifier __CUKILN_CONSTEXPR20 optional(optional<_Up>&& __other) {          \
    if (__other) emplace(std::move(*__other));                                 \
  }
  __CUKILN_IMPLICIT_AND_EXPLICIT(__CUKILN_OPTIONAL_CONSTRUCTORS)

  __CUKILN_CONSTEXPR20 optional& operator=(nullopt_t) noexcept { return reset(), *this; }
  // A scalar of the same type is left to the move assignment, so that `= {}` empties the optional.
  template <class _Up = _Tp, __unless_self<_Up> = 0, __when<!(is_scalar_v<_Tp> && is_same_v<_Tp, decay_t<_Up>>)> = 0,
            __if_assignable<_Up> = 0>
  __CUKILN_CONSTEXPR20 optional& operator=(_Up&& __value) {
    return __state.template __assign<0>(static_cast<_Up&&>(__value)), *this;
  }
  template <class _Up, __unless_whole<_Up> = 0, __if_assignable<const _Up&> = 0>
  __CUKILN_CONSTEXPR20 optional& operator=(const optional<_Up>& __other) {
    return __state.__assign_from(__other.__state), *this;
  }
  template <class _Up, __unless_whole<_Up> = 0, __if_assignable<_Up> = 0>
  __CUKILN_CONSTEXPR20 optional& operator=(optional<_Up>&& __other) {
    return __state.__assign_from(std::move(__other.__state)), *this;
  }

  template <class... _Args>
  __CUKILN_CONSTEXPR20 _Tp& emplace(_Args&&... __args) {
    return __state.template __emplace<0>(static_cast<_Args&&>(__args)...);
  }
  __CUKILN_CONSTEXPR20 void reset() noexcept {
    __CUKILN_NEEDS_CXX20(optional_reset);
    __state.__reset();
  }
  __CUKILN_CONSTEXPR20 void swap(optional& __other) noexcept(is_nothrow_move_constructible_v<_Tp> &&
                                                             is_nothrow_swappable_v<_Tp>) {
    using std::swap;
    if (*this && __other) {
      swap(**this, *__other);
    } else if (__other) {
      emplace(std::move(*__other));
      __other.reset();
    } else if (*this) {
      __other.swap(*this);
    }
  }

  __CUKILN_CONSTEXPR bool has_value() const noexcept { return __state.__tag; }
  __CUKILN_CONSTEXPR explicit operator bool() const noexcept { return __state.__tag; }
  __CUKILN_CONSTEXPR _Tp* operator->() noexcept { return __builtin_addressof(**this); }
  __CUKILN_CONSTEXPR const _Tp* operator->() const noexcept { return __builtin_addressof(**this); }
#define __CUKILN_OPTIONAL_VALUE(_Const, _Reference)                                 \
  __CUKILN_CONSTEXPR _Const _Tp _Reference operator*() _Const _Reference noexcept { \
    return static_cast<_Const _Tp _Reference>(__state.__values.__first);            \
  }                                                                                 \
  __CUKILN_CONSTEXPR _Const _Tp _Reference value() _Const _Reference {              \
    if (!has_value()) __trap();                                                     \
    return static_cast<_Const _Tp _Reference>(**this);                              \
  }
  __CUKILN_FOR_EACH_REFERENCE(__CUKILN_OPTIONAL_VALUE)
  template <class _Up>
  __CUKILN_CONSTEXPR _Tp value_or(_Up&& __default) const& {
    return has_value() ? **this : static_cast<_Tp>(static_cast<_Up&&>(__default));
  }
  template <class _Up>
  __CUKILN_CONSTEXPR _Tp value_or(_Up&& __default) && {
    return has_value() ? std::move(**this) : static_cast<_Tp>(static_cast<_Up&&>(__default));
  }
};
template <class _Tp>
optional(_Tp) -> optional<_Tp>;

template <class _Tp>
__CUKILN_CONSTEXPR optional<decay_t<_Tp>> make_optional(_Tp&& __value) {
  return optional<decay_t<_Tp>>(static_cast<_Tp&&>(__value));
}
template <class _Tp, class... _Args>
__CUKILN_CONSTEXPR optional<_Tp> make_optional(_Args&&... __args) {
  return optional<_Tp>(in_place_t(), static_cast<_Args&&>(__args)...);
}
template <class _Tp>
__CUKILN_CONSTEXPR20 enable_if_t<is_move_constructible_v<_Tp> && is_swappable_v<_Tp>> swap(
    optional<_Tp>& __a, optional<_Tp>& __b) noexcept(noexcept(__a.swap(__b))) {
  __a.swap(__b);
}

template <class>
struct __is_optional : false_type {};
template <class _Tp>
struct __is_optional<optional<_Tp>> : true_type {};
template <class _Tp>
using __unless_optional = __when<!__is_optional<_Tp>::value>;

// An empty optional is less than every value.
#define __CUKILN_OPTIONAL_COMPARISON(_Operator, _Result)                                              \
  template <class _Tp, class _Up,                                                                     \
            class _Of = decltype(std::declval<const _Tp&>() _Operator std::declval<const _Up&>())>    \
  __CUKILN_CONSTEXPR _Result operator _Operator(const optional<_Tp>& __a, const optional<_Up>& __b) { \
    if (__a && __b) return *__a _Operator * __b;                                                      \
    return __a.has_value() _Operator __b.has_value();                                                 \
  }                                                                                                   \
  template <class _Tp, class _Up, __unless_optional<_Up> = 0,                                         \
            class _Of = decltype(std::declval<const _Tp&>() _Operator std::declval<const _Up&>())>    \
  __CUKILN_CONSTEXPR _Result operator _Operator(const optional<_Tp>& __a, const _Up& __b) {           \
    if (__a) return *__a _Operator __b;                                                               \
    return 0 _Operator 1;                                                                             \
  }                                                                                                   \
  template <class _Tp, class _Up, __unless_optional<_Tp> = 0,                                         \
            class _Of = decltype(std::declval<const _Tp&>() _Operator std::declval<const _Up&>())>    \
  __CUKILN_CONSTEXPR _Result operator _Operator(const _Tp& __a, const optional<_Up>& __b) {           \
    if (__b) return __a _Operator * __b;                                                              \
    return 1 _Operator 0;                                                                             \
  }                                                                                                   \
  template <class _Tp>                                                                                \
  __CUKILN_CONSTEXPR auto operator _Operator(const optional<_Tp>& __a, nullopt_t) noexcept {          \
    return int(__a.has_value()) _Operator 0;                                                          \
  }                                                                                                   \
  template <class _Tp>                                                                                \
  __CUKILN_CONSTEXPR auto operator _Operator(nullopt_t, const optional<_Tp>& __b) noexcept {          \
    return 0 _Operator int(__b.has_value());                                                          \
  }
__CUKILN_OPTIONAL_COMPARISON(==, bool)
__CUKILN_OPTIONAL_COMPARISON(!=, bool)
__CUKILN_OPTIONAL_COMPARISON(<, bool)
__CUKILN_OPTIONAL_COMPARISON(>, bool)
__CUKILN_OPTIONAL_COMPARISON(<=, bool)
__CUKILN_OPTIONAL_COMPARISON(>=, bool)
#if __cplusplus >= 202002L
__CUKILN_OPTIONAL_COMPARISON(<=>, _Of)
#endif

template <class _Tp>
struct hash<optional<_Tp>> : __holder_hashing<optional<_Tp>, _Tp> {};

__CUKILN_END_STD
