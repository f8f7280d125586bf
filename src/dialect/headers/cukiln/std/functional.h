// What <functional> has for calling and binding.
#pragma once

#include <cukiln/std/reference_wrapper.h>
#include <cukiln/std/tuple.h>

__CUKILN_BEGIN_STD

template <class _Member>
struct __member_caller {
  _Member __pointer;
  template <class... _Args>
  __CUKILN_CONSTEXPR20 __result<_Member, _Args...> operator()(_Args&&... __args) const {
    return std::__call(__pointer, static_cast<_Args&&>(__args)...);
  }
};
template <class _Member, class _Class>
__CUKILN_CONSTEXPR20 __member_caller<_Member _Class::*> mem_fn(_Member _Class::* __pointer) noexcept {
  __CUKILN_NEEDS_CXX20(mem_fn);
  return {__pointer};
}

#if __cplusplus >= 201703L
template <class _Fn, class... _Args>
__CUKILN_CONSTEXPR20 invoke_result_t<_Fn, _Args...> invoke(_Fn&& __f, _Args&&... __args) noexcept(
    is_nothrow_invocable_v<_Fn, _Args...>) {
  __CUKILN_NEEDS_CXX20(invoke);
  return std::__call(static_cast<_Fn&&>(__f), static_cast<_Args&&>(__args)...);
}

#define __CUKILN_NEGATED_CALL(_Const, _Reference)                                                       \
  template <class... _Args>                                                                             \
  __CUKILN_CONSTEXPR20 decltype(!std::declval<__result<_Const _Fn _Reference, _Args...>>()) operator()( \
      _Args&&... __args) _Const _Reference {                                                            \
    return !std::__call(static_cast<_Const _Fn _Reference>(__f), static_cast<_Args&&>(__args)...);      \
  }
template <class _Fn>
struct __negated {
  _Fn __f;
  __CUKILN_FOR_EACH_REFERENCE(__CUKILN_NEGATED_CALL)
};
template <class _Fn>
__CUKILN_CONSTEXPR20 __negated<decay_t<_Fn>> not_fn(_Fn&& __f) {
  __CUKILN_NEEDS_CXX20(not_fn);
  return {static_cast<_Fn&&>(__f)};
}
#endif

#if __cplusplus >= 202002L
#define __CUKILN_BOUND_CALL(_Const, _Reference)                                                         \
  template <class... _Args>                                                                             \
  __CUKILN_CONSTEXPR __result<_Const _Fn _Reference, _Const _Bound _Reference..., _Args...> operator()( \
      _Args&&... __args) _Const _Reference {                                                            \
    return std::__call(static_cast<_Const _Fn _Reference>(__f),                                         \
                       static_cast<_Const _Bound _Reference>(std::get<_Is>(__bound))...,                \
                       static_cast<_Args&&>(__args)...);                                                \
  }
template <class _Fn, class _Indices, class... _Bound>
struct __front_bound;
template <class _Fn, size_t... _Is, class... _Bound>
struct __front_bound<_Fn, __indices<_Is...>, _Bound...> {
  _Fn __f;
  tuple<_Bound...> __bound;
  __CUKILN_FOR_EACH_REFERENCE(__CUKILN_BOUND_CALL)
};
template <class _Fn, class... _Args>
__CUKILN_CONSTEXPR __front_bound<decay_t<_Fn>, __indices_below<sizeof...(_Args)>, decay_t<_Args>...> bind_front(
    _Fn&& __f, _Args&&... __args) {
  return {static_cast<_Fn&&>(__f), tuple<decay_t<_Args>...>(static_cast<_Args&&>(__args)...)};
}
#endif

// `bind` is declared so that it takes part in overloading. Its result cannot be used.
struct __result_of_bind_is_not_supported;
template <class _Fn, class... _Args>
__host__ __result_of_bind_is_not_supported bind(_Fn&&, _Args&&...);
namespace placeholders {}

__CUKILN_END_STD
