// <variant>. Where libstdc++ would throw, a kernel traps.
#pragma once

#include <cukiln/std/alternatives.h>
#include <cukiln/std/hash.h>
#include <cukiln/std/new.h>

__CUKILN_BEGIN_STD

template <class...>
class variant;
struct monostate {};
class bad_variant_access : public exception {};
inline constexpr size_t variant_npos = size_t(-1);

template <class>
struct variant_size;
template <class _Variant>
struct variant_size<const _Variant> : variant_size<_Variant> {};
template <class... _Types>
struct variant_size<variant<_Types...>> : integral_constant<size_t, sizeof...(_Types)> {};
template <class _Variant>
inline constexpr size_t variant_size_v = variant_size<_Variant>::value;

template <size_t, class>
struct variant_alternative;
template <size_t _Index, class _Variant>
using variant_alternative_t = typename variant_alternative<_Index, _Variant>::type;
template <size_t _Index, class _Variant>
struct variant_alternative<_Index, const _Variant> : __same<const variant_alternative_t<_Index, _Variant>> {};
template <size_t _Index, class... _Types>
struct variant_alternative<_Index, variant<_Types...>> : __nth<_Index, _Types...> {};

// A value goes to the alternative that overload resolution prefers, of those that it does not narrow to.
template <class _Tp, class _From, class = void>
struct __narrows_to : is_scalar<_Tp> {};
template <class _Tp, class _From>
struct __narrows_to<_Tp, _From, __when<is_scalar_v<_Tp>, __void<decltype(_Tp{std::declval<_From>()})>>>
    : bool_constant<is_same_v<remove_cv_t<_Tp>, bool> && is_pointer_v<decay_t<_From>>> {};
template <size_t _Index, class _Tp>
struct __candidate {
  template <class _From, __when<!__narrows_to<_Tp, _From>::value> = 0>
  __host__ __device__ static integral_constant<size_t, _Index> __choose_for(_Tp, __same<_From>);
};
template <class _Indices, class... _Types>
struct __candidates;
template <size_t... _Is, class... _Types>
struct __candidates<__indices<_Is...>, _Types...> : __candidate<_Is, _Types>... {
  using __candidate<_Is, _Types>::__choose_for...;
};

template <class... _Types>
using __variant_base = __one_of<__choose<(sizeof...(_Types) < 256), unsigned char, unsigned short>, 0, _Types...>;

template <class... _Types>
class variant : public __variant_base<_Types...> {
  using __base = __variant_base<_Types...>;
  template <size_t _Index>
  using __type = typename __nth<_Index, _Types...>::type;
  template <class _From>
  using __chosen = decltype(__candidates<__indices_below<sizeof...(_Types)>, _Types...>::__choose_for(
      std::declval<_From>(), __same<_From>()));
  template <class _From>
  using __unless_self = __when<!is_same_v<__bare<_From>, variant>>;

 public:
  template <class _First = __type<0>, __when<is_default_constructible_v<_First>> = 0>
  __CUKILN_CONSTEXPR variant() noexcept(is_nothrow_default_constructible_v<_First>) : __base(in_place_index_t<0>()) {}
  template <class _From, __unless_self<_From> = 0, size_t _Index = __chosen<_From>::value>
  __CUKILN_CONSTEXPR variant(_From&& __value) : __base(in_place_index_t<_Index>(), static_cast<_From&&>(__value)) {}
  template <size_t _Index, class... _Args, __when<is_constructible_v<__type<_Index>, _Args...>> = 0>
  __CUKILN_CONSTEXPR explicit variant(in_place_index_t<_Index> __at, _Args&&... __args)
      : __base(__at, static_cast<_Args&&>(__args)...) {}
  template <class _Tp, class... _Args, size_t _Index = __position<_Tp, _Types...>::value>
  __CUKILN_CONSTEXPR explicit variant(in_place_type_t<_Tp>, _Args&&... __args)
      : __base(in_place_index_t<_Index>(), static_cast<_Args&&>(__args)...) {}

  template <class _From, __unless_self<_From> = 0, size_t _Index = __chosen<_From>::value>
  __CUKILN_CONSTEXPR20 variant& operator=(_From&& __value) {
    return this->template __assign<_Index>(static_cast<_From&&>(__value)), *this;
  }
  template <size_t _Index, class... _Args>
  __CUKILN_CONSTEXPR20 __type<_Index>& emplace(_Args&&... __args) {
    return this->template __emplace<_Index>(static_cast<_Args&&>(__args)...);
  }
  template <class _Tp, class... _Args>
  __CUKILN_CONSTEXPR20 _Tp& emplace(_Args&&... __args) {
    return emplace<__position<_Tp, _Types...>::value>(static_cast<_Args&&>(__args)...);
  }
  __CUKILN_CONSTEXPR20 void swap(variant& __other) {
    using std::swap;
    if (index() == __other.index())
      return this->__if_any(
          [&](auto __i) { swap(std::__alternative<__i>(this->__values), std::__alternative<__i>(__other.__values)); });
    variant __old = std::move(__other);
    __other.__construct_from(std::move(*this));
    this->__construct_from(std::move(__old));
  }

  // Only an exception could leave a variant with no value.
  __CUKILN_CONSTEXPR size_t index() const noexcept { return this->__tag; }
  __CUKILN_CONSTEXPR bool valueless_by_exception() const noexcept { return false; }
};

template <class... _Types>
__CUKILN_CONSTEXPR20 enable_if_t<((is_move_constructible_v<_Types> && is_swappable_v<_Types>) && ...)> swap(
    variant<_Types...>& __a, variant<_Types...>& __b) {
  __a.swap(__b);
}
template <class _Tp, class... _Types>
__CUKILN_CONSTEXPR bool holds_alternative(const variant<_Types...>& __v) noexcept {
  return __v.index() == __position<_Tp, _Types...>::value;
}

#define __CUKILN_VARIANT_GET(_Const, _Reference)                                           \
  template <size_t _Index, class... _Types>                                                \
  __CUKILN_CONSTEXPR _Const typename __nth<_Index, _Types...>::type _Reference get(        \
      _Const variant<_Types...> _Reference __v) {                                          \
    if (__v.index() != _Index) __trap();                                                   \
    return std::__alternative<_Index>(static_cast<decltype(__v)>(__v).__values);           \
  }                                                                                        \
  template <class _Tp, class... _Types>                                                    \
  __CUKILN_CONSTEXPR _Const _Tp _Reference get(_Const variant<_Types...> _Reference __v) { \
    return std::get<__position<_Tp, _Types...>::value>(static_cast<decltype(__v)>(__v));   \
  }
__CUKILN_FOR_EACH_REFERENCE(__CUKILN_VARIANT_GET)

#define __CUKILN_VARIANT_GET_IF(_Const)                                                                                \
  template <size_t _Index, class... _Types>                                                                            \
  __CUKILN_CONSTEXPR _Const typename __nth<_Index, _Types...>::type* get_if(_Const variant<_Types...>* __v) noexcept { \
    return __v != nullptr && __v->index() == _Index ? __builtin_addressof(std::get<_Index>(*__v)) : nullptr;           \
  }                                                                                                                    \
  template <class _Tp, class... _Types>                                                                                \
  __CUKILN_CONSTEXPR _Const _Tp* get_if(_Const variant<_Types...>* __v) noexcept {                                     \
    return std::get_if<__position<_Tp, _Types...>::value>(__v);                                                        \
  }
__CUKILN_VARIANT_GET_IF()
__CUKILN_VARIANT_GET_IF(const)

template <class... _Types>
__host__ __device__ integral_constant<size_t, sizeof...(_Types)> __count_alternatives(const variant<_Types...>&);
template <class _Variant>
using __alternatives_in = decltype(std::__count_alternatives(std::declval<_Variant>()));

template <class _Fn>
__CUKILN_CONSTEXPR decltype(auto) __visit(_Fn&& __f) {
  return static_cast<_Fn&&>(__f)();
}
// Binds the value of the first variant to `__f`, and goes on with the others.
template <class _Fn, class _First, class... _Rest>
__CUKILN_CONSTEXPR decltype(auto) __visit(_Fn&& __f, _First&& __first, _Rest&&... __rest) {
  return std::__with_index<__alternatives_in<_First>::value>(__first.index(), [&](auto __i) -> decltype(auto) {
    const auto __bound = [&](auto&&... __values) -> decltype(auto) {
      return std::__call(static_cast<_Fn&&>(__f), std::get<decltype(__i)::value>(static_cast<_First&&>(__first)),
                         static_cast<decltype(__values)>(__values)...);
    };
    return std::__visit(__bound, static_cast<_Rest&&>(__rest)...);
  });
}
template <class _Fn, class... _Variants, class = void_t<__alternatives_in<_Variants>...>>
__CUKILN_CONSTEXPR decltype(auto) visit(_Fn&& __f, _Variants&&... __variants) {
  return std::__visit(static_cast<_Fn&&>(__f), static_cast<_Variants&&>(__variants)...);
}

#define __CUKILN_VARIANT_COMPARISON(_Operator, ...)                                                             \
  __CUKILN_CONSTEXPR auto operator _Operator(monostate, monostate) noexcept { return 1 _Operator 1; }           \
  template <class... _Types, class _Result = __VA_ARGS__>                                                       \
  __CUKILN_CONSTEXPR _Result operator _Operator(const variant<_Types...>& __a, const variant<_Types...>& __b) { \
    if (__a.index() != __b.index()) return __a.index() _Operator __b.index();                                   \
    return std::__with_index<sizeof...(_Types)>(                                                                \
        __a.index(), [&](auto __i) -> _Result { return std::get<__i>(__a) _Operator std::get<__i>(__b); });     \
  }
__CUKILN_VARIANT_COMPARISON(==, bool)
__CUKILN_VARIANT_COMPARISON(!=, bool)
__CUKILN_VARIANT_COMPARISON(<, bool)
__CUKILN_VARIANT_COMPARISON(>, bool)
__CUKILN_VARIANT_COMPARISON(<=, bool)
__CUKILN_VARIANT_COMPARISON(>=, bool)
#if __cplusplus >= 202002L
__CUKILN_VARIANT_COMPARISON(<=>, common_comparison_category_t<compare_three_way_result_t<_Types>...>)
#endif

template <class... _Types>
struct hash<variant<_Types...>> : __holder_hashing<variant<_Types...>, _Types...> {};
template <>
struct hash<monostate> : __class_hashing<monostate> {};

__CUKILN_END_STD
