// A union of several types, which `optional` and `variant` keep their value in.
#pragma once

#include <cukiln/std/lifetime.h>
#include <cukiln/std/special_members.h>
#include <cukiln/std/utility.h>

__CUKILN_BEGIN_STD

template <bool _EndsTrivially, class... _Types>
union __union {};
#define __CUKILN_UNION_MEMBERS                                                                                     \
  __CUKILN_CONSTEXPR __union() : __rest() {}                                                                       \
  template <class... _Args>                                                                                        \
  __CUKILN_CONSTEXPR __union(in_place_index_t<0>, _Args&&... __args) : __first(static_cast<_Args&&>(__args)...) {} \
  template <size_t _Index, class... _Args>                                                                         \
  __CUKILN_CONSTEXPR __union(in_place_index_t<_Index>, _Args&&... __args)                                          \
      : __rest(in_place_index_t<_Index - 1>(), static_cast<_Args&&>(__args)...) {}                                 \
  remove_const_t<_First> __first;
template <class _First, class... _Rest>
union __union<true, _First, _Rest...> {
  __CUKILN_UNION_MEMBERS
  __union<true, _Rest...> __rest;
};
template <class _First, class... _Rest>
union __union<false, _First, _Rest...> {
  __CUKILN_UNION_MEMBERS
  __union<false, _Rest...> __rest;
  __CUKILN_CONSTEXPR20 ~__union() {}
};

template <size_t _Index, class _Union>
__CUKILN_CONSTEXPR auto&& __alternative(_Union&& __u) noexcept {
  if constexpr (_Index == 0)
    return static_cast<_Union&&>(__u).__first;
  else
    return std::__alternative<_Index - 1>(static_cast<_Union&&>(__u).__rest);
}

// Calls `__f` with the index as a constant.
template <size_t _Count, size_t _From = 0, class _Fn>
__CUKILN_CONSTEXPR decltype(auto) __with_index(size_t __index, _Fn&& __f) {
  if constexpr (_From + 1 < _Count) {
    if (__index != _From) return std::__with_index<_Count, _From + 1>(__index, __f);
  }
  return __f(integral_constant<size_t, _From>());
}

// The union, and then a tag that is `_FirstTag` plus the index of the value, or one less than `_FirstTag` if there is
// none.
template <class _Tag, int _FirstTag, class... _Types>
struct __tagged_union {
  __union<(is_trivially_destructible_v<_Types> && ...), _Types...> __values;
  _Tag __tag = _Tag(_FirstTag - 1);

  __tagged_union() = default;
  template <size_t _Index, class... _Args>
  __CUKILN_CONSTEXPR explicit __tagged_union(in_place_index_t<_Index> __at, _Args&&... __args)
      : __values(__at, static_cast<_Args&&>(__args)...), __tag(_FirstTag + _Index) {}

  __CUKILN_CONSTEXPR bool __is_empty_now() const noexcept { return __tag == _Tag(_FirstTag - 1); }
  __CUKILN_CONSTEXPR size_t __index() const noexcept { return __is_empty_now() ? size_t(-1) : __tag - _FirstTag; }
  template <class _Fn>
  __CUKILN_CONSTEXPR void __if_any(_Fn __f) const {
    if (!__is_empty_now()) std::__with_index<sizeof...(_Types)>(__index(), __f);
  }

  __CUKILN_CONSTEXPR20 void __reset() noexcept {
    __if_any([this](auto __i) { std::destroy_at(__builtin_addressof(std::__alternative<__i>(__values))); });
    __tag = _Tag(_FirstTag - 1);
  }
  template <size_t _Index, class... _Args>
  __CUKILN_CONSTEXPR20 auto& __emplace(_Args&&... __args) {
    __reset();
    __CUKILN_NEEDS_CXX20(emplace);
    std::__construct(__values, in_place_index_t<_Index>(), static_cast<_Args&&>(__args)...);
    __tag = _FirstTag + _Index;
    return std::__alternative<_Index>(__values);
  }
  template <size_t _Index, class _Value>
  __CUKILN_CONSTEXPR20 void __assign(_Value&& __value) {
    __CUKILN_NEEDS_CXX20(emplace);
    if (__index() == _Index)
      std::__alternative<_Index>(__values) = static_cast<_Value&&>(__value);
    else
      __emplace<_Index>(static_cast<_Value&&>(__value));
  }
  template <class _Other>
  __CUKILN_CONSTEXPR20 void __construct_from(_Other&& __other) {
    __other.__if_any(
        [&](auto __i) { __emplace<__i>(std::__alternative<__i>(static_cast<_Other&&>(__other).__values)); });
  }
  template <class _Other>
  __CUKILN_CONSTEXPR20 void __assign_from(_Other&& __other) {
    if (__other.__is_empty_now()) __reset();
    __other.__if_any(
        [&](auto __i) { __assign<__i>(std::__alternative<__i>(static_cast<_Other&&>(__other).__values)); });
  }
};

template <class _Tag, int _FirstTag, class... _Types>
using __one_of = typename __special_members<__tagged_union<_Tag, _FirstTag, _Types...>, _Types...>::type;

__CUKILN_END_STD
